// Declares the device's side of the allocation functions, for CUDA and HIP sources. The compiler
// keeps it apart from the host's, so <new> cannot be made to declare both at once.
#pragma once

#include <__new/global_new_delete.h>

#pragma clang attribute push(__attribute__((device)), apply_to = function)
void *operator new(std::size_t);
void *operator new[](std::size_t);
void *operator new(std::size_t, std::align_val_t);
void *operator new[](std::size_t, std::align_val_t);
void operator delete(void *) noexcept;
void operator delete[](void *) noexcept;
void operator delete(void *, std::size_t) noexcept;
void operator delete[](void *, std::size_t) noexcept;
void operator delete(void *, std::align_val_t) noexcept;
void operator delete[](void *, std::align_val_t) noexcept;
void operator delete(void *, std::size_t, std::align_val_t) noexcept;
void operator delete[](void *, std::size_t, std::align_val_t) noexcept;
#pragma clang attribute pop
