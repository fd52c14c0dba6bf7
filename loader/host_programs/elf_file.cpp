#include "loader/host_programs/elf_file.h"

#include "loader/host_programs/offload_bundle.h"
#include "shared_logic/fat_binary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

namespace gridtest::loader {
namespace {

namespace elf = llvm::ELF;
using HostElf = llvm::object::ELF64LEFile;
using llvm::StringRef;

constexpr uint16_t k_host_machine = elf::EM_X86_64;

/// Null for what cannot be read, or might never end, as a pipe.
std::unique_ptr<llvm::MemoryBuffer> map_file(const std::string &path) {
  if (!llvm::sys::fs::is_regular_file(path))
    return nullptr;
  auto buffer = llvm::MemoryBuffer::getFile(path, false, false);
  return buffer ? std::move(*buffer) : nullptr;
}

bool has_text(StringRef bytes, StringRef text) {
  return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

/// As "cuInit", "cudaMalloc" and "__cudaLaunchKernel" are.
bool is_cuda_name(StringRef name) {
  name.consume_front("__");
  return (name.consume_front("cuda") || name.consume_front("cu")) && !name.empty() &&
         llvm::isUpper(name.front());
}

void add_once(Words &words, std::string word) {
  if (!llvm::is_contained(words, word))
    words.push_back(std::move(word));
}

class FactReader {
public:
  FactReader(const HostElf &file, ElfFacts &facts) : file_(file), facts_(facts) {}

  llvm::Error read() {
    llvm::ArrayRef<HostElf::Elf_Phdr> segments;
    GRIDTEST_TRY(file_.program_headers().moveInto(segments));
    for (const HostElf::Elf_Phdr &segment : segments) {
      if (segment.p_type == elf::PT_INTERP) {
        llvm::ArrayRef<uint8_t> name;
        GRIDTEST_TRY(file_.getSegmentContents(segment).moveInto(name));
        facts_.dynamic_linker = llvm::toStringRef(name).split('\0').first;
      }
      if (segment.p_type == elf::PT_TLS)
        tls_bytes_ = segment.p_memsz + segment.p_align;
    }
    facts_.is_program = !facts_.dynamic_linker.empty() || file_.getHeader().e_type == elf::ET_EXEC;
    llvm::ArrayRef<HostElf::Elf_Shdr> sections;
    GRIDTEST_TRY(file_.sections().moveInto(sections));
    for (const HostElf::Elf_Shdr &section : sections)
      GRIDTEST_TRY(read_section(section));
    facts_.has_static_runtime = registers_kernels_
                                    ? !llvm::is_contained(facts_.cuda_imports, k_register)
                                    : facts_.is_program && has_runtimes_texts();
    return llvm::Error::success();
  }

private:
  static constexpr char k_register[] = "__cudaRegisterFatBinary";

  /// They show the runtime in a stripped program with no kernels of its own.
  bool has_runtimes_texts() const {
    // Written so that they are not whole texts of Gridtest's own program too.
    return llvm::all_of(
        llvm::split("cudaErrorInsufficientDriver cuGetExportTable cudaGetExportTable ", ' '),
        [&](StringRef text) { return has_text(constants_, text.str() + '\0'); });
  }

  llvm::Error read_section(const HostElf::Elf_Shdr &section) {
    if (section.sh_type == elf::SHT_DYNAMIC)
      return read_dynamic(section);
    if (section.sh_type == elf::SHT_DYNSYM)
      return read_symbols(section);
    if (section.sh_type != elf::SHT_PROGBITS)
      return llvm::Error::success();
    StringRef name;
    llvm::ArrayRef<uint8_t> bytes;
    GRIDTEST_TRY(file_.getSectionName(section).moveInto(name));
    GRIDTEST_TRY(file_.getSectionContents(section).moveInto(bytes));
    registers_kernels_ |= name == ".nvFatBinSegment";
    if (name == ".rodata")
      constants_ = llvm::toStringRef(bytes);
    if (llvm::Error error = read_code(name, llvm::toStringRef(bytes)))
      return fail("in its section " + name + ", " + toString(std::move(error)));
    return llvm::Error::success();
  }

  llvm::Error read_code(StringRef section, StringRef bytes) {
    if (section == ".hip_fatbin")
      return offload_bundle_targets(bytes).moveInto(facts_.code_objects);
    // With -rdc, the PTX is in the second.
    if (section != ".nv_fatbin" && section != "__nv_relfatbin")
      return llvm::Error::success();
    std::vector<shared_logic::FatEntry> entries;
    GRIDTEST_TRY(shared_logic::read_fat_binaries(bytes).moveInto(entries));
    for (const shared_logic::FatEntry &entry : entries)
      add_once(entry.is_ptx ? facts_.ptx : facts_.cubins, entry.processor());
    return llvm::Error::success();
  }

  llvm::Error read_dynamic(const HostElf::Elf_Shdr &section) {
    StringRef names;
    llvm::ArrayRef<HostElf::Elf_Dyn> entries;
    GRIDTEST_TRY(file_.getLinkAsStrtab(section).moveInto(names));
    GRIDTEST_TRY(file_.getSectionContentsAsArray<HostElf::Elf_Dyn>(section).moveInto(entries));
    for (const HostElf::Elf_Dyn &entry : entries) {
      if (entry.d_tag == elf::DT_NEEDED)
        facts_.needed.emplace_back(names.substr(entry.getVal()).split('\0').first);
      if (entry.d_tag == elf::DT_FLAGS && (entry.getVal() & elf::DF_STATIC_TLS))
        facts_.static_tls_bytes = tls_bytes_;
      if (entry.d_tag == elf::DT_FLAGS_1 && (entry.getVal() & elf::DF_1_PIE))
        facts_.is_program = true;
    }
    return llvm::Error::success();
  }

  llvm::Error read_symbols(const HostElf::Elf_Shdr &table) {
    StringRef names;
    llvm::ArrayRef<HostElf::Elf_Sym> symbols;
    GRIDTEST_TRY(file_.getStringTableForSymtab(table).moveInto(names));
    GRIDTEST_TRY(file_.symbols(&table).moveInto(symbols));
    for (const HostElf::Elf_Sym &symbol : symbols) {
      const StringRef rest = names.substr(symbol.st_name);
      if (!is_cuda_name(rest))
        continue;
      const StringRef name = rest.split('\0').first;
      if (!symbol.isUndefined())
        facts_.cuda_exports.insert(name);
      else if (symbol.getBinding() != elf::STB_WEAK)
        facts_.cuda_imports.emplace_back(name);
    }
    return llvm::Error::success();
  }

  const HostElf &file_;
  ElfFacts &facts_;
  StringRef constants_;
  uint64_t tls_bytes_ = 0;
  bool registers_kernels_ = false;
};

} // namespace

bool is_host_elf(const std::string &path) {
  const std::unique_ptr<llvm::MemoryBuffer> buffer = map_file(path);
  if (!buffer || !buffer->getBuffer().starts_with("\177ELF"))
    return false;
  const std::optional<HostElf> file = expectedToOptional(HostElf::create(buffer->getBuffer()));
  return file && file->getHeader().getFileClass() == elf::ELFCLASS64 &&
         file->getHeader().e_machine == k_host_machine;
}

llvm::Expected<ElfFacts> read_elf_facts(const std::string &path) {
  const std::unique_ptr<llvm::MemoryBuffer> buffer = map_file(path);
  if (!buffer)
    return fail("cannot read " + path);
  ElfFacts facts{.path = path};
  llvm::Expected<HostElf> file = HostElf::create(buffer->getBuffer());
  if (llvm::Error error = file ? FactReader(*file, facts).read() : file.takeError())
    return fail(path + " is truncated or damaged (" + toString(std::move(error)) +
                "); build it again");
  return facts;
}

bool holds_googletest(const std::string &path) {
  const std::unique_ptr<llvm::MemoryBuffer> buffer = map_file(path);
  return buffer && has_text(buffer->getBuffer(), "gtest_streaming_protocol_version=");
}

} // namespace gridtest::loader
