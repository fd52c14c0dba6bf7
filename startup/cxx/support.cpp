// The rest of what libc++'s headers expect in its library: hashing, sorting of arithmetic types,
// the counts behind shared_ptr, placeholders and clocks.
#include <__algorithm/sort.h>
#include <__chrono/steady_clock.h>
#include <__chrono/system_clock.h>
#include <__hash_table>
#include <__memory/shared_count.h>
#include <functional>
#include <time.h>

namespace {

template <class T> void sift_down(T *heap, ptrdiff_t parent, ptrdiff_t count) {
  for (ptrdiff_t child = 2 * parent + 1; child < count; parent = child, child = 2 * parent + 1) {
    child += child + 1 < count && heap[child] < heap[child + 1];
    if (!(heap[parent] < heap[child]))
      return;
    std::swap(heap[parent], heap[child]);
  }
}

template <class T> void heap_sort(T *first, ptrdiff_t count) {
  for (ptrdiff_t parent = count / 2; count > 1;) {
    if (parent > 0)
      --parent;
    else
      std::swap(first[0], first[--count]);
    sift_down(first, parent, count);
  }
}

template <class T> void insertion_sort(T *first, T *last) {
  for (T *next = first; next != last; ++next) {
    const T value = *next;
    T *hole = next;
    for (; hole != first && value < hole[-1]; --hole)
      *hole = hole[-1];
    *hole = value;
  }
}

/// Returns a point, strictly inside the range, with nothing greater before it than after it.
template <class T> T *partition(T *first, T *last) {
  const T a = *first, b = first[(last - first) / 2], c = last[-1];
  const T pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
  for (--last;; ++first, --last) {
    while (*first < pivot)
      ++first;
    while (pivot < *last)
      --last;
    if (first >= last)
      return first;
    std::swap(*first, *last);
  }
}

/// An introsort without recursion, which would leave the size of a kernel's stack unknown.
template <class T> void sort_numbers(T *first, T *last) {
  constexpr int k_max_depth = 48;
  T *waiting_ends[k_max_depth];
  int depth = 0;
  ptrdiff_t budget = 4 * (last - first) * (64 - __builtin_clzll((last - first) | 1));
  for (;;) {
    const ptrdiff_t count = last - first;
    if (count <= 16) {
      insertion_sort(first, last);
    } else if (depth == k_max_depth || budget < 0) {
      heap_sort(first, count);
    } else {
      budget -= count;
      waiting_ends[depth++] = last;
      last = partition(first, last);
      continue;
    }
    if (depth == 0)
      return;
    first = last;
    last = waiting_ends[--depth];
  }
}

std::chrono::nanoseconds since_reset() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

} // namespace

_LIBCPP_BEGIN_NAMESPACE_STD

template <class Compare, class Iterator> void __sort(Iterator first, Iterator last, Compare) {
  sort_numbers(first, last);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type.
#define SORT(T) template void __sort<__less<T> &, T *>(T *, T *, __less<T> &);
// clang-format off
SORT(char) SORT(signed char) SORT(unsigned char) SORT(short) SORT(unsigned short) SORT(int)
SORT(unsigned) SORT(long) SORT(unsigned long) SORT(long long) SORT(unsigned long long)
SORT(wchar_t) SORT(float) SORT(double) SORT(long double)
    // clang-format on

    size_t __next_prime(size_t number) {
  const auto is_prime = [](size_t candidate) {
    for (size_t divisor = 2; divisor * divisor <= candidate; divisor += 1 + divisor % 2)
      if (candidate % divisor == 0)
        return false;
    return candidate != 1;
  };
  while (!is_prime(number))
    ++number;
  return number;
}

/// FNV-1a, with the high bits folded into the low ones that choose a bucket.
size_t __hash_memory(_LIBCPP_NOESCAPE const void *data, size_t size) noexcept {
  size_t hash = 0xcbf29ce484222325;
  for (size_t index = 0; index < size; ++index)
    hash = (hash ^ static_cast<const unsigned char *>(data)[index]) * 0x100000001b3;
  return hash ^ hash >> 32;
}

// Each count is one less than the number of owners.
__shared_count::~__shared_count() = default;
__shared_weak_count::~__shared_weak_count() = default;

void __shared_weak_count::__release_weak() noexcept {
  if (__shared_weak_owners_-- == 0)
    __on_zero_shared_weak();
}

__shared_weak_count *__shared_weak_count::lock() noexcept {
  if (use_count() == 0)
    return nullptr;
  __add_shared();
  return this;
}

const void *__shared_weak_count::__get_deleter(const type_info & /*type*/) const noexcept {
  return nullptr;
}

namespace placeholders {
const __ph<1> _1;
const __ph<2> _2;
const __ph<3> _3;
const __ph<4> _4;
const __ph<5> _5;
const __ph<6> _6;
const __ph<7> _7;
const __ph<8> _8;
const __ph<9> _9;
const __ph<10> _10;
} // namespace placeholders

namespace chrono {

steady_clock::time_point steady_clock::now() noexcept { return time_point(since_reset()); }

system_clock::time_point system_clock::now() noexcept {
  return time_point(duration_cast<duration>(since_reset()));
}

time_t system_clock::to_time_t(const time_point &time) noexcept {
  return duration_cast<seconds>(time.time_since_epoch()).count();
}

system_clock::time_point system_clock::from_time_t(time_t time) noexcept {
  return time_point(seconds(time));
}

} // namespace chrono

_LIBCPP_END_NAMESPACE_STD
