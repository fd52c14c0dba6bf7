// NVIDIA does not document the layout. This is what nvcc 12 and 13 write.
#include "shared_logic/fat_binary.h"

#include <cstring>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace gridtest::shared_logic {
namespace {

constexpr llvm::StringLiteral k_magic = "\x50\xed\x55\xba";

struct Header {
  char magic[4];
  uint16_t version;
  uint16_t header_size;
  uint64_t size; ///< Of the entries.
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t size; ///< Of what follows the header, with its padding.
  uint32_t packed_size;
  uint32_t unused_0[2];
  uint32_t capability;
  uint64_t unused_1;
  uint64_t flags;
  uint64_t unused_2;
  uint64_t plain_size;
};
static_assert(sizeof(Header) == 16 && sizeof(EntryHeader) == 64);

constexpr uint16_t k_kind_ptx = 1;
constexpr uint64_t k_flag_lz4 = 0x2000;
constexpr uint64_t k_flag_zstd = 0x8000;
constexpr uint64_t k_flag_specific = 0x100000;

llvm::Error damaged(const llvm::Twine &how) {
  return llvm::createStringError("a fat binary is damaged: " + how);
}

/// Takes a header and what it covers from `rest`. False if they do not fit.
template <typename Head> bool take(llvm::StringRef &rest, Head &head, llvm::StringRef &body) {
  if (rest.size() < sizeof head)
    return false;
  std::memcpy(&head, rest.begin(), sizeof head);
  if (head.header_size < sizeof head || head.header_size > rest.size() ||
      head.size > rest.size() - head.header_size)
    return false;
  body = rest.substr(head.header_size, head.size);
  rest = rest.drop_front(head.header_size + head.size);
  return true;
}

llvm::Error read_entries(llvm::StringRef rest, std::vector<FatEntry> &entries) {
  while (!rest.empty()) {
    EntryHeader header{};
    FatEntry &entry = entries.emplace_back();
    if (!take(rest, header, entry.stored))
      return damaged("an entry runs past its end");
    entry.is_ptx = header.kind == k_kind_ptx;
    entry.capability = header.capability;
    entry.is_specific = (header.flags & k_flag_specific) != 0;
    entry.plain_size = entry.stored.size();
    if ((header.flags & (k_flag_lz4 | k_flag_zstd)) == 0)
      continue;
    if (header.packed_size > entry.stored.size())
      return damaged("an entry's packed bytes run past its end");
    entry.packing =
        (header.flags & k_flag_zstd) != 0 ? FatEntry::Packing::Zstd : FatEntry::Packing::Lz4;
    entry.stored = entry.stored.take_front(header.packed_size);
    entry.plain_size = header.plain_size;
  }
  return llvm::Error::success();
}

} // namespace

std::string FatEntry::processor() const {
  return "sm_" + std::to_string(capability) + (is_specific ? "a" : "");
}

llvm::Expected<std::string> FatEntry::text() const {
  if (std::max<uint64_t>(plain_size, stored.size()) > k_max_fat_entry_bytes)
    return llvm::createStringError("a fat binary holds over 1 GiB of PTX for one processor");
  std::string text = packing == Packing::None ? stored.str() : "";
  uint64_t size = text.size();
  // The stated size is believed only as far as the bytes bear it out.
  for (uint64_t room = 16 * stored.size() + 64; size != plain_size; room *= 4) {
    if (text.size() == plain_size)
      return damaged("its PTX cannot be unpacked");
    text.resize(std::min(room, plain_size));
    size = packing == Packing::Zstd
               ? ZSTD_decompress(text.data(), text.size(), stored.begin(), stored.size())
               : LZ4_decompress_safe_partial(stored.begin(), text.data(), stored.size(),
                                             text.size(), text.size());
    const bool wants_room = packing == Packing::Zstd
                                ? ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall
                                : size == text.size();
    if (size != plain_size && !wants_room)
      return damaged("its PTX cannot be unpacked");
  }
  text.resize(std::strlen(text.c_str()));
  return text;
}

bool is_fat_binary(llvm::StringRef bytes) { return bytes.starts_with(k_magic); }

llvm::StringRef fat_binary_at(const void *start) {
  Header header{};
  std::memcpy(&header, start, sizeof header);
  return {static_cast<const char *>(start),
          std::max<size_t>(header.header_size + header.size, sizeof header)};
}

llvm::Expected<std::vector<FatEntry>> read_fat_binaries(llvm::StringRef section) {
  std::vector<FatEntry> entries;
  while (!(section = section.ltrim('\0')).empty()) {
    Header header{};
    llvm::StringRef body;
    if (!is_fat_binary(section))
      return damaged("it does not start as one");
    if (!take(section, header, body))
      return damaged("it runs past its end");
    if (llvm::Error error = read_entries(body, entries))
      return error;
  }
  return entries;
}

const FatEntry *choose_ptx(const std::vector<FatEntry> &entries, unsigned capability) {
  const auto rank = [](const FatEntry &entry) {
    return std::pair(entry.capability, entry.is_specific);
  };
  const FatEntry *best = nullptr;
  for (const FatEntry &entry : entries)
    if (entry.is_ptx &&
        (entry.is_specific ? entry.capability == capability : entry.capability <= capability) &&
        (best == nullptr || rank(entry) > rank(*best)))
      best = &entry;
  return best;
}

} // namespace gridtest::shared_logic
