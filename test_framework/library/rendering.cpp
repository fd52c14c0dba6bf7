// Formats a text on the device. It has a file of its own because few images need it.
#include "test_framework/library/thread.h"

#include <gridtest/shared_logic/rendering.h>

using namespace gridtest::test_framework;

namespace {

struct Sink {
  Pieces pieces;

  void append(const char *text, size_t size) { __gridtest_add(&pieces, text, size); }
  char *data() { return pieces.heap ? pieces.heap : pieces.local; }
};

constexpr size_t k_opening = 1 + sizeof(uint32_t);

} // namespace

[[gnu::noinline]] const char *__gridtest_render(Pieces *pieces, size_t *size) {
  const char *const old = pieces->heap ? pieces->heap : pieces->local;
  Sink sink;
  __gridtest_add_sized(&sink.pieces, Tag::Text, "", 0);
  gridtest::shared_logic::Renderer<Sink>(sink).render(old, pieces->size);
  const uint32_t length = sink.pieces.size - k_opening;
  memcpy(sink.data() + 1, &length, sizeof length);
  sink.append("", 1);
  if (sink.pieces.size != k_opening + length + 1)
    __gridtest_give_up("The heap has no room for a message; raise --heap-size.");
  --sink.pieces.size;
  *size = length;

  // An earlier result must stay valid if the text has not changed since.
  if (pieces->size == sink.pieces.size && pieces->size < pieces->capacity &&
      memcmp(old, sink.data(), pieces->size) == 0) {
    __gridtest_clear(&sink.pieces);
  } else {
    __gridtest_clear(pieces);
    *pieces = sink.pieces;
  }
  char *const text = (pieces->heap ? pieces->heap : pieces->local) + k_opening;
  text[length] = 0;
  return text;
}
