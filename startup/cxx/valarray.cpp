// The parts of <valarray> that libc++'s header expects to find in its library.
#include <valarray>

_LIBCPP_BEGIN_NAMESPACE_STD

template void valarray<size_t>::resize(size_t, size_t);

/// Lists the indices, with the last dimension running fastest.
void gslice::__init(size_t start) {
  size_t count = __size_.size() == 0 ? 0 : 1;
  for (const size_t extent : __size_)
    count *= extent;
  __1d_.resize(count, start);
  for (size_t index = 0; index < count; ++index)
    for (size_t rest = index, axis = __size_.size(); axis-- > 0; rest /= __size_[axis])
      __1d_[index] += rest % __size_[axis] * __stride_[axis];
}

_LIBCPP_END_NAMESPACE_STD
