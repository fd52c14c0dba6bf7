// Reads the two ELF formats: NVIDIA's cubin and AMD's code object.
#include "loader/image/readers.h"
#include "loader/support/error.h"

#include "llvm/Object/ELF.h"

namespace gridtest::loader {
namespace {

namespace elf = llvm::ELF;
using ElfFile = llvm::object::ELF64LEFile;
using ElfSection = ElfFile::Elf_Shdr;
using ElfSymbol = ElfFile::Elf_Sym;

constexpr uint8_t k_cuda_entry = 0x10; ///< In `st_other`, marks a kernel.
constexpr uint8_t k_cuda_object = 13;  ///< A symbol type that a cubin uses for variables.

llvm::Error read_global(const ElfFile &file, const ElfSymbol &symbol, Global &global) {
  const ElfSection *section = nullptr;
  GRIDTEST_TRY(file.getSection(symbol.st_shndx).moveInto(section));
  global.size = symbol.st_size;
  if (section->sh_type == elf::SHT_NOBITS || section->sh_size == 0)
    return llvm::Error::success();
  llvm::ArrayRef<uint8_t> data;
  GRIDTEST_TRY(file.getSectionContents(*section).moveInto(data));
  uint64_t offset = symbol.st_value - section->sh_addr;
  if (offset > data.size() || global.size > data.size() - offset)
    return fail(global.name + " lies outside its section");
  global.initializer = llvm::toStringRef(data.slice(offset, global.size));
  return llvm::Error::success();
}

llvm::Error read_symbols(const ElfFile &file, const ElfSection &table, ImageContents &contents) {
  llvm::ArrayRef<ElfSymbol> symbols;
  llvm::StringRef names;
  GRIDTEST_TRY(file.symbols(&table).moveInto(symbols));
  GRIDTEST_TRY(file.getStringTableForSymtab(table).moveInto(names));
  bool cubin = contents.format == ImageFormat::Cubin;
  for (const ElfSymbol &symbol : symbols) {
    if (symbol.isUndefined() || symbol.isReserved())
      continue;
    llvm::StringRef name;
    GRIDTEST_TRY(symbol.getName(names).moveInto(name));
    uint8_t type = symbol.getType();
    if (cubin && type == elf::STT_FUNC && (symbol.st_other & k_cuda_entry)) {
      contents.kernels.push_back({.name = name.str()});
    } else if ((type == elf::STT_OBJECT || (cubin && type == k_cuda_object)) &&
               !name.ends_with(".kd")) {
      contents.globals.push_back({.name = name.str()});
      GRIDTEST_TRY(read_global(file, symbol, contents.globals.back()));
    }
  }
  return llvm::Error::success();
}

llvm::Error read_notes(const ElfFile &file, const ElfSection &section, ImageContents &contents) {
  // The iterator's own bounds check adds the two, which can wrap.
  GRIDTEST_TRY(file.getSectionContents(section).takeError());
  if (section.sh_offset % 4 != 0)
    return fail("a note is misaligned");
  llvm::StringRef metadata;
  llvm::Error error = llvm::Error::success();
  size_t alignment = std::max<size_t>(section.sh_addralign, 4);
  for (const auto &note : file.notes(section, error))
    if (note.getName() == "AMDGPU" && note.getType() == elf::NT_AMDGPU_METADATA)
      metadata = note.getDescAsStringRef(alignment);
  GRIDTEST_TRY(std::move(error));
  return metadata.empty() ? llvm::Error::success() : read_amd_metadata(metadata, contents);
}

llvm::Error read_sections(const ElfFile &file, ImageContents &contents) {
  llvm::ArrayRef<ElfSection> sections;
  GRIDTEST_TRY(file.sections().moveInto(sections));
  // A cubin's program headers come last, so only they show that it was cut short.
  GRIDTEST_TRY(file.program_headers().takeError());
  bool has_symbols = false;
  for (const ElfSection &section : sections) {
    if (section.sh_type == elf::SHT_SYMTAB && !std::exchange(has_symbols, true))
      GRIDTEST_TRY(read_symbols(file, section, contents));
    if (section.sh_type == elf::SHT_NOTE && contents.processor.empty())
      GRIDTEST_TRY(read_notes(file, section, contents));
  }
  if (!has_symbols)
    return fail("it has been stripped of the symbol table, which the driver reads");
  return contents.processor.empty() ? fail("it names no processor") : llvm::Error::success();
}

} // namespace

llvm::Expected<ImageContents> read_elf(llvm::StringRef bytes) {
  llvm::Expected<ElfFile> file = ElfFile::create(bytes);
  if (!file) {
    llvm::consumeError(file.takeError());
    return fail("is truncated");
  }
  const ElfFile::Elf_Ehdr &header = file->getHeader();
  bool amd = header.e_machine == elf::EM_AMDGPU;
  if (header.getFileClass() != elf::ELFCLASS64 || (!amd && header.e_machine != elf::EM_CUDA))
    return fail("is an ELF file for a CPU, not for a GPU");
  if (header.e_type == elf::ET_REL)
    return fail("is an object file that has not been linked");

  ImageContents contents;
  uint8_t abi = header.e_ident[elf::EI_ABIVERSION];
  if (amd) {
    contents.format = ImageFormat::CodeObject;
    if (abi != elf::ELFABIVERSION_AMDGPU_HSA_V5 && abi != elf::ELFABIVERSION_AMDGPU_HSA_V6)
      return fail("has code object version " + llvm::Twine(abi + 2) + ", not 5 or 6");
  } else {
    contents.format = ImageFormat::Cubin;
    // The second cubin ABI moved the processor up by a byte.
    uint32_t flags = header.e_flags >> (abi >= elf::ELFABIVERSION_CUDA_V2 ? 8 : 0);
    contents.processor = "sm_" + std::to_string(flags & 0xff);
  }
  if (llvm::Error error = read_sections(*file, contents))
    return fail("is truncated or damaged (" + llvm::toString(std::move(error)) + ")");
  return contents;
}

} // namespace gridtest::loader
