// Loads and stores with a hint for the caches. They are templates, so a vendor's function for the
// same type comes first. On AMD the hint is dropped, but no load is left out or merged.
#pragma once

#include <gridtest/vocabulary/same.h>

#ifdef __HIP__

#define GRIDTEST_LOAD(hint)                                                                        \
  template <class T> __device__ T __ld##hint(const T *address) {                                   \
    asm volatile("" ::: "memory");                                                                 \
    return *address;                                                                               \
  }
#define GRIDTEST_STORE(hint)                                                                       \
  template <class T> __device__ void __st##hint(T *address, gridtest::vocabulary::Same<T> value) { \
    *address = value;                                                                              \
  }

#else

#define GRIDTEST_LOAD_WORD(instruction, constraint, Word)                                          \
  {                                                                                                \
    Word word;                                                                                     \
    asm volatile(instruction " %0, [%1];" : "=" constraint(word) : "l"(address) : "memory");       \
    __builtin_memcpy(words, &word, sizeof(T));                                                     \
  }
#define GRIDTEST_LOAD(hint)                                                                        \
  template <class T> __device__ T __ld##hint(const T *address) {                                   \
    static_assert(gridtest::vocabulary::is_one_access<T>, "no instruction loads this type");       \
    unsigned long words[2];                                                                        \
    if constexpr (sizeof(T) == 1)                                                                  \
      GRIDTEST_LOAD_WORD("ld.global." #hint ".u8", "h", unsigned short)                            \
    else if constexpr (sizeof(T) == 2)                                                             \
      GRIDTEST_LOAD_WORD("ld.global." #hint ".b16", "h", unsigned short)                           \
    else if constexpr (sizeof(T) == 4)                                                             \
      GRIDTEST_LOAD_WORD("ld.global." #hint ".b32", "r", unsigned)                                 \
    else if constexpr (sizeof(T) == 8)                                                             \
      GRIDTEST_LOAD_WORD("ld.global." #hint ".b64", "l", unsigned long)                            \
    else                                                                                           \
      asm volatile("ld.global." #hint ".v2.b64 {%0, %1}, [%2];"                                    \
                   : "=l"(words[0]), "=l"(words[1])                                                \
                   : "l"(address)                                                                  \
                   : "memory");                                                                    \
    T value;                                                                                       \
    __builtin_memcpy(&value, words, sizeof(T));                                                    \
    return value;                                                                                  \
  }

#define GRIDTEST_STORE_WORD(instruction, constraint, Word)                                         \
  asm volatile(instruction " [%0], %1;" ::"l"(address), constraint(Word(words[0])) : "memory")
#define GRIDTEST_STORE(hint)                                                                       \
  template <class T> __device__ void __st##hint(T *address, gridtest::vocabulary::Same<T> value) { \
    static_assert(gridtest::vocabulary::is_one_access<T>, "no instruction stores this type");      \
    unsigned long words[2] = {};                                                                   \
    __builtin_memcpy(words, &value, sizeof(T));                                                    \
    if constexpr (sizeof(T) == 1)                                                                  \
      GRIDTEST_STORE_WORD("st.global." #hint ".u8", "h", static_cast<unsigned short>);             \
    else if constexpr (sizeof(T) == 2)                                                             \
      GRIDTEST_STORE_WORD("st.global." #hint ".b16", "h", static_cast<unsigned short>);            \
    else if constexpr (sizeof(T) == 4)                                                             \
      GRIDTEST_STORE_WORD("st.global." #hint ".b32", "r", static_cast<unsigned>);                  \
    else if constexpr (sizeof(T) == 8)                                                             \
      GRIDTEST_STORE_WORD("st.global." #hint ".b64", "l", static_cast<unsigned long>);             \
    else                                                                                           \
      asm volatile("st.global." #hint ".v2.b64 [%0], {%1, %2};" ::"l"(address), "l"(words[0]),     \
                   "l"(words[1])                                                                   \
                   : "memory");                                                                    \
  }

namespace gridtest::vocabulary {
template <class T>
constexpr bool is_one_access = sizeof(T) <= 16 && __builtin_popcountg(sizeof(T)) == 1;
}

#endif

#ifndef GRIDTEST_CUDA_TOOLKIT
template <class T> __device__ T __ldg(const T *address) { return *address; }
#endif

GRIDTEST_LOAD(ca)
GRIDTEST_LOAD(cg)
GRIDTEST_LOAD(cs)
GRIDTEST_LOAD(cv)
GRIDTEST_LOAD(lu)
GRIDTEST_STORE(cg)
GRIDTEST_STORE(cs)
GRIDTEST_STORE(wb)
GRIDTEST_STORE(wt)

#undef GRIDTEST_LOAD
#undef GRIDTEST_LOAD_WORD
#undef GRIDTEST_STORE
#undef GRIDTEST_STORE_WORD
