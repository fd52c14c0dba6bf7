// The storage behind `testing::Message`.
#include "test_framework/library/thread.h"

#include <stdlib.h>
#include <string.h>

using namespace gridtest::test_framework;

namespace {

/// Returns where `size` more bytes go, or null.
[[gnu::noinline]] char *extend(Pieces &pieces, size_t size) {
  const size_t needed = pieces.size + size;
  if (needed > pieces.capacity) {
    auto *larger = needed <= UINT32_MAX / 2 ? static_cast<char *>(malloc(2 * needed)) : nullptr;
    if (!larger)
      return nullptr;
    memcpy(larger, pieces.heap ? pieces.heap : pieces.local, pieces.size);
    free(pieces.heap);
    pieces.heap = larger;
    pieces.capacity = 2 * needed;
  }
  pieces.size = needed;
  return (pieces.heap ? pieces.heap : pieces.local) + needed - size;
}

} // namespace

[[gnu::noinline]] void __gridtest_add(Pieces *pieces, const void *bytes, size_t size) {
  if (char *end = extend(*pieces, size))
    memcpy(end, bytes, size);
}

[[gnu::noinline]] void __gridtest_add_scalar(Pieces *pieces, Tag tag, uint64_t bits) {
  if (char *end = extend(*pieces, 1 + sizeof bits)) {
    *end = static_cast<char>(tag);
    memcpy(end + 1, &bits, sizeof bits);
  }
}

[[gnu::noinline]] void __gridtest_add_sized(Pieces *pieces, Tag tag, const void *bytes,
                                            size_t size) {
  const auto length = static_cast<uint32_t>(size);
  if (char *end = extend(*pieces, 1 + sizeof length + size)) {
    *end = static_cast<char>(tag);
    memcpy(end + 1, &length, sizeof length);
    memcpy(end + 1 + sizeof length, bytes, size);
  }
}

[[gnu::noinline]] void __gridtest_clear(Pieces *pieces) {
  free(pieces->heap);
  pieces->heap = nullptr;
  pieces->size = 0;
  pieces->capacity = sizeof pieces->local;
}
