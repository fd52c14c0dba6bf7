// A bundle is a magic text, a count, and for each entry its offset, size and name. A compressed one
// has a header of its own before all that. Only its start is unpacked, since the names are there.
#include "loader/host_programs/offload_bundle.h"

#include "loader/support/bytes.h"
#include "loader/support/error.h"

#include <zlib.h>
#include <zstd.h>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

constexpr size_t k_max_directory_bytes = size_t{64} << 10;

std::string start_of_zstd(StringRef packed) {
  std::string plain(k_max_directory_bytes, '\0');
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  // Clang's window is as large as the bundle, up to a gibibyte.
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 30);
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  ZSTD_outBuffer out{plain.data(), plain.size(), 0};
  plain.resize(ZSTD_isError(ZSTD_decompressStream(context.get(), &out, &in)) ? 0 : out.pos);
  return plain;
}

std::string start_of_zlib(StringRef packed) {
  std::string plain(k_max_directory_bytes, '\0');
  uLongf size = plain.size();
  const int result = uncompress(reinterpret_cast<Bytef *>(plain.data()), &size,
                                packed.bytes_begin(), packed.size());
  plain.resize(result == Z_OK || result == Z_BUF_ERROR ? size : 0);
  return plain;
}

/// `rest` follows the magic. The versions differ in the sizes, which come before a hash.
llvm::Expected<std::string> unpack_start(StringRef rest) {
  constexpr size_t k_sizes_and_hash[] = {12, 16, 24};
  uint16_t version = 0, method = 0;
  if (!take_value(rest, version) || !take_value(rest, method) || version == 0 || method > 1)
    return fail("its header is cut short or damaged");
  if (version > std::size(k_sizes_and_hash))
    return fail("it is compressed in version " + llvm::Twine(version) +
                " of the format, and the last that is known is 3");
  rest = rest.substr(k_sizes_and_hash[version - 1]);
  return method == 0 ? start_of_zlib(rest) : start_of_zstd(rest);
}

} // namespace

llvm::Expected<std::vector<std::string>> offload_bundle_targets(StringRef section) {
  std::string unpacked;
  if (section.consume_front("CCOB")) {
    GRIDTEST_TRY(unpack_start(section).moveInto(unpacked));
    section = unpacked;
  }
  section = section.take_front(k_max_directory_bytes);
  uint64_t count = 0;
  if (!section.consume_front("__CLANG_OFFLOAD_BUNDLE__") || !take_value(section, count))
    return fail("it does not start as an offload bundle does");
  std::vector<std::string> targets;
  for (; count != 0; --count) {
    struct {
      uint64_t offset, size, name_size;
    } entry{};
    if (!take_value(section, entry) || entry.name_size > section.size())
      return fail("its list of targets is cut short, or is over the limit of 64 KiB");
    // As in "hipv4-amdgcn-amd-amdhsa--gfx942".
    StringRef target = section.take_front(entry.name_size).split("-amdhsa-").second;
    section = section.drop_front(entry.name_size);
    target.consume_front("unknown");
    if (target = target.ltrim('-'); !target.empty())
      targets.emplace_back(target);
  }
  return targets;
}

} // namespace gridtest::loader
