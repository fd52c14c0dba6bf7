// The global allocation functions. They are weak, so that a program can replace any of them, and
// the others then go through its own, as the standard says.
#include "startup/program_exit.h"

#include <new>
#include <stdlib.h>

namespace {

void *checked(void *block, size_t size) {
  if (!block)
    gridtest::startup::fatal("operator new: no room for %zu bytes; raise --heap-size.\n", size);
  return block;
}

} // namespace

using std::align_val_t;
using std::nothrow_t;

const nothrow_t std::nothrow{};

void std::__throw_bad_alloc() { gridtest::startup::fatal("An allocation failed.\n"); }

#pragma clang attribute push([[gnu::weak]], apply_to = function)

void *operator new(size_t size) { return checked(malloc(size), size); }
void *operator new(size_t size, const nothrow_t & /*tag*/) noexcept { return malloc(size); }
void *operator new(size_t size, align_val_t alignment) {
  return checked(aligned_alloc(static_cast<size_t>(alignment), size), size);
}
void *operator new(size_t size, align_val_t alignment, const nothrow_t & /*tag*/) noexcept {
  return aligned_alloc(static_cast<size_t>(alignment), size);
}

void *operator new[](size_t size) { return operator new(size); }
void *operator new[](size_t size, const nothrow_t &tag) noexcept { return operator new(size, tag); }
void *operator new[](size_t size, align_val_t alignment) { return operator new(size, alignment); }
void *operator new[](size_t size, align_val_t alignment, const nothrow_t &tag) noexcept {
  return operator new(size, alignment, tag);
}

void operator delete(void *block) noexcept { free(block); }
void operator delete(void *block, size_t /*size*/) noexcept { operator delete(block); }
void operator delete(void *block, const nothrow_t & /*tag*/) noexcept { operator delete(block); }
void operator delete(void *block, align_val_t /*alignment*/) noexcept { free(block); }
void operator delete(void *block, size_t /*size*/, align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
void operator delete(void *block, align_val_t alignment, const nothrow_t & /*tag*/) noexcept {
  operator delete(block, alignment);
}

void operator delete[](void *block) noexcept { operator delete(block); }
void operator delete[](void *block, size_t /*size*/) noexcept { operator delete[](block); }
void operator delete[](void *block, const nothrow_t & /*tag*/) noexcept {
  operator delete[](block);
}
void operator delete[](void *block, align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
void operator delete[](void *block, size_t /*size*/, align_val_t alignment) noexcept {
  operator delete[](block, alignment);
}
void operator delete[](void *block, align_val_t alignment, const nothrow_t & /*tag*/) noexcept {
  operator delete[](block, alignment);
}

#pragma clang attribute pop
