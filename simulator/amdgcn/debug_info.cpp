// Asks LLVM's DWARF reader where an instruction comes from.
#include "simulator/amdgcn/debug_info.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Support/MemoryBuffer.h>

#include <set>

namespace gridtest::simulator::amdgcn {

static std::string_view facts_text(const CodeObject &object) {
  for (const Section &section : object.debug_sections)
    if (std::string_view(section.name) == protocol::k_facts_section)
      return {reinterpret_cast<const char *>(section.bytes.data()), section.bytes.size()};
  return {};
}

struct DebugInfo::Dwarf {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  std::unique_ptr<llvm::DWARFContext> context;
};

DebugInfo::DebugInfo(const CodeObject &object)
    : object_(object), dwarf_(std::make_unique<Dwarf>()), facts_(facts_text(object)) {
  for (const Section &section : object.debug_sections)
    if (section.name.starts_with(".debug_"))
      dwarf_->sections[section.name.substr(1)] = llvm::MemoryBuffer::getMemBuffer(
          {reinterpret_cast<const char *>(section.bytes.data()), section.bytes.size()}, "", false);
  // Damaged debug information costs a report its lines, and is no reason to stop.
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  dwarf_->context = llvm::DWARFContext::create(dwarf_->sections, 8, true, ignore, ignore);
}

DebugInfo::~DebugInfo() = default;

Fact DebugInfo::fact(u64 pc) {
  llvm::DWARFCompileUnit *unit = dwarf_->context->getCompileUnitForCodeAddress(pc);
  const auto *lines = unit != nullptr ? dwarf_->context->getLineTableForUnit(unit) : nullptr;
  const uint32_t index =
      lines != nullptr ? lines->lookupAddress({pc, llvm::object::SectionedAddress::UndefSection})
                       : 0;
  if (lines == nullptr || index >= lines->Rows.size())
    return {};
  // What the back end makes up is a copy, or the like.
  const auto &row = lines->Rows[index];
  return row.Line == 0 ? Fact{Role::Speculative} : facts_.find(row.Line, row.Column);
}

std::vector<u64> DebugInfo::line_starts() {
  std::set<u64> starts;
  for (const auto &unit : dwarf_->context->compile_units())
    if (const auto *lines = dwarf_->context->getLineTableForUnit(unit.get()))
      for (const auto &row : lines->Rows)
        if (row.Line != 0 && !row.EndSequence &&
            row.Address.Address - object_.code_offset < object_.code.size())
          starts.insert(row.Address.Address);
  return {starts.begin(), starts.end()};
}

void DebugInfo::describe(u64 pc, std::vector<SourceFrame> &frames, bool is_absolute) {
  using Specifier = llvm::DILineInfoSpecifier;
  // Code that the back end made up, such as the loop for a memcpy, takes the line before it.
  u64 lined = pc;
  for (u64 before = pc; before + 2048 > pc && before >= 4; before -= 4) {
    const auto line = dwarf_->context->getLineInfoForAddress(
        {before, llvm::object::SectionedAddress::UndefSection});
    if (!line || line->Line != 0) {
      lined = line ? before : pc;
      break;
    }
  }
  const llvm::DIInliningInfo inlined = dwarf_->context->getInliningInfoForAddress(
      {lined, llvm::object::SectionedAddress::UndefSection},
      {is_absolute ? Specifier::FileLineInfoKind::AbsoluteFilePath
                   : Specifier::FileLineInfoKind::RelativeFilePath,
       Specifier::FunctionNameKind::LinkageName});
  const auto known = [](const std::string &text) {
    return text == llvm::DILineInfo::BadString ? std::string() : text;
  };
  for (unsigned depth = 0; depth < inlined.getNumberOfFrames(); ++depth) {
    const llvm::DILineInfo &frame = inlined.getFrame(depth);
    frames.push_back({known(frame.FunctionName), known(frame.FileName), frame.Line});
  }
  if (inlined.getNumberOfFrames() == 0)
    frames.emplace_back();
  // Line tables name a function without its scope and parameters, which its symbol has.
  for (const Symbol &symbol : object_.symbols)
    if (symbol.is_function && pc - symbol.offset < symbol.size)
      frames.back().function = symbol.name;
}

} // namespace gridtest::simulator::amdgcn
