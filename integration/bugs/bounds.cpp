// Bad accesses, which are found without being asked for.
#include "corpus.h"

#include <string.h>
#include <vector>

CASE(HaloOneTooFar, .threads = 64) {
  SHARED int tile[66];
  for (int index = thread(); index < 66; index += 64)
    tile[index] = index;
  barrier();
  // BUG: Invalid read
  opaque(tile[opaque(thread() + (k_fixed ? 2 : 3))]);
}

CASE(LeftNeighbourOfTheFirst, .threads = 64) {
  SHARED int values[64];
  values[thread()] = thread();
  barrier();
  if (!k_fixed || thread() > 0)
    // BUG: Invalid read
    opaque(values[opaque(thread() - 1)]);
}

CASE(BlockLargerThanItsArray, .threads = 128) {
  SHARED int values[k_fixed ? 128 : 64];
  // BUG: Invalid write
  values[opaque(thread())] = thread();
  opaque(values[opaque(thread())]);
}

CASE(SharedBytesGivenAsElements, .threads = 64, .shared_bytes = 64) {
  using Element = std::conditional_t<k_fixed, char, int>;
  // BUG: Invalid write
  gridtest::dynamic_shared<Element>()[thread()] = 1;
}

CASE(GridLargerThanTheArray, .blocks = 2, .threads = 64) {
  static int output[101];
  const int index = block() * 64 + thread();
  if (!k_fixed || index < 101)
    // BUG: past the end of
    opaque(&output[0])[index] = index;
}

CASE(TableIndexedFromOne) {
  static int weights[4] = {1, 2, 3, 4};
  static int offsets[4] = {5, 6, 7, 8};
  // BUG: 0 bytes past the end of
  opaque(opaque(&weights[0])[k_fixed ? 3 : 4]);
  opaque(&offsets[0]);
}

CASE(IndexThatOverflows) {
  static int table[16];
  const int stride = opaque(k_fixed ? 4 : 1 << 28);
  // BUG: Invalid read
  opaque(opaque(&table[0])[3 * stride]);
}

CASE(LoopToTheSizeInclusive) {
  int *values = allocate(10);
  for (int index = 0; k_fixed ? index < opaque(10) : index <= opaque(10); ++index)
    // BUG: 0 bytes past the end of a heap block of 40 bytes
    values[index] = index;
  free(opaque(values));
}

CASE(NoRoomForTheNul) {
  const char *text = opaque("sixteen letters!");
  char *copy = opaque(static_cast<char *>(malloc(strlen(text) + (k_fixed ? 1 : 0))));
  // BUG: a heap block of 16 bytes
  memcpy(copy, text, strlen(text) + 1);
  free(opaque(copy));
}

CASE(CountTakenForBytes) {
  int *values = opaque(static_cast<int *>(malloc(k_fixed ? 8 * sizeof(int) : 8)));
  // BUG: past the end of a heap block of 8 bytes
  values[3] = 1;
  free(opaque(values));
}

CASE(NextOfAFreedNode) {
  int *node = allocate(2);
  node[1] = 0;
  if (!k_fixed)
    free(node);
  // BUG: freed heap block
  opaque(opaque(node)[1]);
  if (k_fixed)
    free(node);
}

#ifndef __CUDACC__ // Its kernels have no C++ library.
CASE(PointerIntoAGrownVector) {
  std::vector<int> values(1);
  const int *first = opaque(values.data());
  values.resize(opaque(100));
  // BUG: freed heap block
  opaque(*(k_fixed ? values.data() : first));
}
#endif

CASE(EveryThreadFrees, .threads = 2) {
  static int *buffer;
  if (thread() == 0)
    buffer = allocate(4);
  barrier();
  if (!k_fixed || thread() == 0)
    // BUG: Double free
    free(buffer);
  opaque(0);
}

CASE(FreeOfAnAdvancedPointer) {
  int *values = allocate(8);
  // BUG: Invalid free
  free(opaque(values + (k_fixed ? 0 : 4)));
  opaque(0);
}

CASE(AllocationNotChecked) {
  int *values = opaque(static_cast<int *>(malloc(opaque(size_t{1} << 40))));
  if (!k_fixed || values != nullptr)
    // BUG: null pointer
    values[2] = 1;
  free(opaque(values));
}

CASE(VectorLoadAtAnOddElement) {
  struct alignas(16) Four {
    int x, y, z, w;
  };
  alignas(16) static int values[8];
  const auto *place = reinterpret_cast<const Four *>(opaque(&values[k_fixed ? 4 : 1]));
  // BUG on sm_75: Misaligned read of 16 bytes
  opaque(place->x + place->y + place->z + place->w);
}

CASE(AtomicInAPackedRecord) {
  alignas(4) static char record[12];
  // BUG: Misaligned atomic update
  ATOMIC_ADD(reinterpret_cast<int *>(opaque(&record[k_fixed ? 4 : 1])), 1);
}

static const __gpu_constant int k_table[2] = {1, 2};

CASE(WriteToAConstantTable) {
  static int copy[2];
  // BUG: which is constant
  opaque(k_fixed ? &copy[0] : const_cast<int *>((const int *)&k_table[0]))[1] = 3;
}

CASE(LocalArrayOverrun) {
  int digits[8];
  // BUG on sm_75: the local variables of
  opaque(&digits[0])[k_fixed ? 7 : 40] = 1;
}

// BUG in RecursionTooDeep: Stack overflow
[[gnu::noinline]] DEVICE static int depth(int n) { return n == 0 ? 0 : opaque(depth(n - 1)) + 1; }

CASE(RecursionTooDeep) { opaque(depth(opaque(k_fixed ? 10 : 3000))); }

CASE(CallbackNeverSet) {
  int (*callback)(int) = opaque(k_fixed ? depth : nullptr);
  // BUG: 0x0
  opaque(callback(1));
}
