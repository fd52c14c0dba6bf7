// Reads a code object, and refuses what AMD's runtime refuses.
#include "simulator/amdgcn/code_object.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/MsgPackReader.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace gridtest::simulator::amdgcn {
namespace {

using namespace llvm::ELF;
using namespace llvm::amdhsa;
using Elf = llvm::object::ELF64LEFile;

constexpr u64 k_largest_image = u64{1} << 32;

/// A kernel that wants arguments preloaded opens with code for firmware that cannot do so.
constexpr u64 k_preload_prologue_bytes = 256;

/// The value of the bits that a mask selects.
u32 field(u32 word, int32_t mask) {
  return (word & static_cast<u32>(mask)) >> std::countr_zero(static_cast<u32>(mask));
}

RegisterCount registers_of(const kernel_descriptor_t &descriptor, const Processor &processor,
                           bool is_wave32) {
  const u32 granules =
      field(descriptor.compute_pgm_rsrc1, COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT) + 1;
  const u32 total = granules * (processor.has_accumulators || is_wave32 ? 8 : 4);
  const u32 first_accumulator =
      processor.has_accumulators
          ? (field(descriptor.compute_pgm_rsrc3, COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET) + 1) * 4
          : k_vector_registers;
  const u32 vectors = std::min(total, first_accumulator);
  return {static_cast<u16>(vectors),
          static_cast<u16>(std::min(total - vectors, k_vector_registers))};
}

KernelDescription describe(const kernel_descriptor_t &descriptor, const Processor &processor) {
  const u32 first = descriptor.compute_pgm_rsrc1;
  const u32 second = descriptor.compute_pgm_rsrc2;
  const u16 properties = descriptor.kernel_code_properties;
  const bool is_wave32 = processor.native_lanes == 32 &&
                         (properties & KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32) != 0;
  const u32 nan_modes =
      field(first, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP) * Mode::k_nan_clamps_to_zero |
      field(first, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE) * Mode::k_ieee;
  KernelDescription kernel{
      .mode = {(first >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff) |
               (processor.has_ieee_mode ? nan_modes : 0) | (is_wave32 ? Mode::k_wave32 : 0)},
      .registers = registers_of(descriptor, processor, is_wave32),
      .shared_bytes = descriptor.group_segment_fixed_size,
      .private_bytes = descriptor.private_segment_fixed_size,
      .argument_bytes = descriptor.kernarg_size,
      .has_scratch = field(second, COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT) != 0,
      .has_dynamic_stack = (properties & KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK) != 0,
      .properties = properties,
      .user_registers = field(second, COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT),
      .preloaded_words = field(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH),
      .first_preloaded_word = field(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET),
      .wants_block_position = {field(second, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X) != 0,
                               field(second, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y) != 0,
                               field(second, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z) != 0},
      .thread_coordinates = field(second, COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID) + 1};
  if (field(first, COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL) != 0)
    kernel.refusal = "saturation of half-precision overflow";
  if (field(second, COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO) != 0)
    kernel.refusal = "the work-group information register";
  if (second >> COMPUTE_PGM_RSRC2_ENABLE_EXCEPTION_IEEE_754_FP_INVALID_OPERATION_SHIFT != 0)
    kernel.refusal = "traps on arithmetic exceptions";
  return kernel;
}

} // namespace

class CodeObjectReader {
public:
  CodeObjectReader(CodeObject &object, const Processor &processor)
      : object_(object), processor_(processor) {}

  bool read() {
    const std::optional<Elf> elf = value_of(Elf::create(llvm::toStringRef(object_.file_)));
    if (!elf || !check_header(elf->getHeader()) || !read_segments(*elf))
      return false;
    const auto sections = value_of(elf->sections());
    if (!sections || !std::ranges::all_of(*sections, [&](const Elf::Elf_Shdr &section) {
          return read_section(*elf, section);
        }))
      return false;
    // Of two symbols at one place, the larger comes first.
    std::ranges::sort(object_.symbols, {},
                      [](const Symbol &each) { return std::pair(each.offset, ~each.size); });
    return std::ranges::all_of(object_.symbols, [&](Symbol &each) { return read_kernel(each); });
  }

private:
  bool refuse(std::string explanation, Defect defect = Defect::Malformed) {
    object_.defect = defect;
    object_.explanation = std::move(explanation);
    return false;
  }

  template <typename T> std::optional<T> value_of(llvm::Expected<T> expected) {
    if (expected)
      return std::move(*expected);
    refuse(llvm::toString(expected.takeError()));
    return std::nullopt;
  }

  bool check_header(const Elf::Elf_Ehdr &header) {
    if (!header.checkMagic() || header.getFileClass() != ELFCLASS64 ||
        header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA ||
        header.e_type != ET_DYN)
      return refuse("it is not a linked code object for amdgcn-amd-amdhsa");
    const unsigned version = header.e_ident[EI_ABIVERSION];
    if (version != ELFABIVERSION_AMDGPU_HSA_V5 && version != ELFABIVERSION_AMDGPU_HSA_V6)
      return refuse("its version is neither 5 nor 6");
    const u32 flags = header.e_flags;
    const unsigned machine = flags & EF_AMDGPU_MACH;
    if (machine < EF_AMDGPU_MACH_AMDGCN_FIRST || machine > EF_AMDGPU_MACH_AMDGCN_LAST)
      return refuse("it names no known processor", Defect::UnknownProcessor);
    const bool fits_generic = version == ELFABIVERSION_AMDGPU_HSA_V6 &&
                              (flags & EF_AMDGPU_GENERIC_VERSION) != 0 &&
                              machine == processor_.generic.machine;
    const auto contradicts = [&](std::string_view feature, u32 mask, u32 value) {
      return (flags & mask) == value && processor_.settings.find(feature) == std::string_view::npos;
    };
    if ((machine != processor_.machine && !fits_generic) ||
        contradicts("xnack+", EF_AMDGPU_FEATURE_XNACK_V4, EF_AMDGPU_FEATURE_XNACK_ON_V4) ||
        contradicts("xnack-", EF_AMDGPU_FEATURE_XNACK_V4, EF_AMDGPU_FEATURE_XNACK_OFF_V4) ||
        contradicts("sramecc+", EF_AMDGPU_FEATURE_SRAMECC_V4, EF_AMDGPU_FEATURE_SRAMECC_ON_V4) ||
        contradicts("sramecc-", EF_AMDGPU_FEATURE_SRAMECC_V4, EF_AMDGPU_FEATURE_SRAMECC_OFF_V4))
      return refuse("it is not for " + std::string(processor_.name).append(processor_.settings),
                    Defect::OtherProcessor);
    return true;
  }

  bool read_segments(const Elf &elf) {
    const auto headers = value_of(elf.program_headers());
    if (!headers)
      return false;
    for (const Elf::Elf_Phdr &header : *headers) {
      if (header.p_type != PT_LOAD && header.p_type != PT_GNU_RELRO)
        continue;
      if (header.p_vaddr >= k_largest_image || header.p_memsz >= k_largest_image - header.p_vaddr ||
          header.p_filesz > header.p_memsz)
        return refuse("a segment does not fit in 4 GiB");
      const u64 end = header.p_vaddr + header.p_memsz;
      if ((header.p_flags & PF_W) == 0)
        object_.read_only_bytes = std::max(object_.read_only_bytes, end);
      const auto bytes = value_of(elf.getSegmentContents(header));
      if (!bytes)
        return false;
      object_.size = std::max(object_.size, end);
      object_.segments_.push_back({header.p_vaddr, *bytes});
      if ((header.p_flags & PF_X) != 0) {
        object_.code_offset = header.p_vaddr;
        object_.code = *bytes;
      }
    }
    return object_.size != 0 || refuse("it has no segments");
  }

  bool read_section(const Elf &elf, const Elf::Elf_Shdr &section) {
    if (section.sh_type == SHT_SYMTAB)
      return read_symbols(elf, section);
    if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC) != 0)
      return read_relocations(elf, section);
    if (section.sh_type == SHT_NOTE)
      return read_notes(elf, section);
    if (section.sh_type != SHT_PROGBITS || (section.sh_flags & (SHF_ALLOC | SHF_COMPRESSED)) != 0)
      return true;
    const auto name = value_of(elf.getSectionName(section));
    const auto bytes = value_of(elf.getSectionContents(section));
    if (name && bytes)
      object_.debug_sections.push_back({*name, *bytes});
    return name && bytes;
  }

  bool read_symbols(const Elf &elf, const Elf::Elf_Shdr &section) {
    const auto symbols = value_of(elf.symbols(&section));
    const auto names = value_of(elf.getStringTableForSymtab(section));
    if (!symbols || !names)
      return false;
    for (const Elf::Elf_Sym &symbol : *symbols) {
      const bool is_function = symbol.getType() == STT_FUNC;
      if (symbol.isUndefined() || symbol.isAbsolute() ||
          (!is_function && symbol.getType() != STT_OBJECT))
        continue;
      const auto name = value_of(symbol.getName(*names));
      if (!name)
        return false;
      if (symbol.st_value > object_.size || symbol.st_size > object_.size - symbol.st_value)
        return refuse("the symbol '" + name->str() + "' lies outside the segments");
      object_.symbols.push_back(
          {*name, symbol.st_value, symbol.st_size, is_function, symbol.getBinding() == STB_LOCAL});
    }
    return true;
  }

  bool read_relocations(const Elf &elf, const Elf::Elf_Shdr &section) {
    const auto relocations = value_of(elf.relas(section));
    const auto table = value_of(elf.getSection(section.sh_link));
    if (!relocations || !table)
      return false;
    for (const Elf::Elf_Rela &relocation : *relocations) {
      const u32 type = relocation.getType(false);
      if ((type != R_AMDGPU_RELATIVE64 && type != R_AMDGPU_ABS64) || object_.size < 8 ||
          relocation.r_offset > object_.size - 8)
        return refuse("it has a relocation of type " + std::to_string(type) + " that is not valid");
      u64 target = relocation.r_addend;
      if (type == R_AMDGPU_ABS64) {
        const auto symbol = value_of(elf.getRelocationSymbol(relocation, *table));
        if (!symbol)
          return false;
        if (*symbol == nullptr || (*symbol)->isUndefined())
          return refuse("it refers to a symbol that it does not define", Defect::Undefined);
        target += (*symbol)->st_value;
      }
      object_.relocations_.push_back({relocation.r_offset, target});
    }
    return true;
  }

  bool read_notes(const Elf &elf, const Elf::Elf_Shdr &section) {
    llvm::Error error = llvm::Error::success();
    for (const Elf::Elf_Note &note : elf.notes(section, error))
      if (note.getType() == NT_AMDGPU_METADATA)
        read_metadata(note.getDescAsStringRef(4));
    return error ? refuse(llvm::toString(std::move(error))) : true;
  }

  /// A kernel's keys are sorted, so its bound comes before its symbol.
  void read_metadata(llvm::StringRef bytes) {
    llvm::msgpack::Reader reader(bytes);
    llvm::StringRef key;
    u32 bound = 0;
    for (llvm::msgpack::Object item; llvm::expectedToOptional(reader.read(item)).value_or(false);) {
      const bool is_text = item.Kind == llvm::msgpack::Type::String;
      if (key == ".max_flat_workgroup_size" && item.Kind == llvm::msgpack::Type::UInt)
        bound = item.UInt;
      if (key == ".symbol" && is_text)
        max_threads_[item.Raw] = bound;
      key = is_text ? item.Raw : "";
    }
  }

  bool read_kernel(Symbol &symbol) {
    if (symbol.is_function || !symbol.name.ends_with(".kd"))
      return true;
    const auto segment = std::ranges::find_if(object_.segments_, [&](const auto &each) {
      return symbol.offset >= each.offset &&
             symbol.offset - each.offset + sizeof(kernel_descriptor_t) <= each.bytes.size();
    });
    const auto bound = max_threads_.find(symbol.name);
    if (segment == object_.segments_.end() || bound == max_threads_.end())
      return refuse("'" + std::string(symbol.name) + "' lacks its descriptor or its metadata");
    kernel_descriptor_t descriptor;
    std::memcpy(&descriptor, &segment->bytes[symbol.offset - segment->offset], sizeof descriptor);
    symbol.kernel = describe(descriptor, processor_);
    const u64 entry = symbol.offset + static_cast<u64>(descriptor.kernel_code_entry_byte_offset) +
                      (symbol.kernel->preloaded_words != 0 ? k_preload_prologue_bytes : 0);
    if (entry - object_.code_offset >= object_.code.size() || entry % 256 != 0)
      return refuse("the entry of '" + std::string(symbol.name) + "' is not in the code");
    symbol.kernel->entry = entry;
    symbol.kernel->max_threads = bound->second;
    return true;
  }

  CodeObject &object_;
  const Processor &processor_;
  std::unordered_map<std::string_view, u32> max_threads_;
};

CodeObject::CodeObject(std::span<const uint8_t> file, const Processor &processor)
    : file_(file.begin(), file.end()) {
  CodeObjectReader(*this, processor).read();
}

void CodeObject::place(std::byte *to, u64 base) const {
  for (const Segment &segment : segments_)
    std::ranges::copy(std::as_bytes(segment.bytes), to + segment.offset);
  for (const Relocation &relocation : relocations_) {
    const u64 address = base + relocation.target;
    std::memcpy(to + relocation.offset, &address, sizeof address);
  }
}

std::vector<Object> CodeObject::objects() const {
  std::vector<Object> objects;
  for (const Symbol &symbol : symbols) {
    // An alias lies within what it names.
    const u64 end = objects.empty() ? 0 : objects.back().offset + objects.back().size;
    if (!symbol.is_function && symbol.size != 0 && symbol.offset >= end)
      objects.push_back({symbol.offset, symbol.size, std::string(symbol.name)});
  }
  return objects;
}

} // namespace gridtest::simulator::amdgcn
