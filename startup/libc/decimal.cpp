// Long arithmetic in base 10^9, as far as `Decimal` needs it.
#include "startup/libc/decimal.h"

namespace gridtest::startup {
namespace {

constexpr int k_limb_digits = 9;
constexpr uint32_t k_base = 1'000'000'000;
constexpr uint32_t k_powers_of_ten[] = {1,       10,        100,        1000,       10'000,
                                        100'000, 1'000'000, 10'000'000, 100'000'000};

} // namespace

Decimal::Decimal(Binary value) {
  if (value.mantissa == 0)
    return;
  const int zeros = __builtin_ctzll(value.mantissa);
  const int exponent = value.exponent + zeros;
  for (uint64_t rest = value.mantissa >> zeros; rest != 0; rest /= k_base)
    limbs_[size_++] = rest % k_base;
  scale_ = exponent < 0 ? exponent : 0;
  for (int left = exponent < 0 ? -exponent : exponent; left > 0;) {
    uint32_t factor = 1;
    for (; left > 0 && factor < k_base / 5; --left)
      factor *= exponent < 0 ? 5 : 2;
    multiply_add(factor, 0, 0);
  }
}

[[gnu::noinline]] void Decimal::multiply_add(uint32_t factor, uint32_t addend, int from_limb) {
  uint64_t carry = addend;
  for (int index = from_limb; index < size_ || carry != 0; ++index) {
    if (index == size_)
      limbs_[size_++] = 0;
    carry += uint64_t{limbs_[index]} * factor;
    limbs_[index] = carry % k_base;
    carry /= k_base;
  }
}

[[gnu::noinline]] int Decimal::digit(int position) const {
  const auto index = static_cast<unsigned>(position - scale_);
  if (index >= static_cast<unsigned>(size_ * k_limb_digits))
    return 0;
  return static_cast<int>(limbs_[index / k_limb_digits] / k_powers_of_ten[index % k_limb_digits] %
                          10);
}

[[gnu::noinline]] int Decimal::highest() const {
  for (int position = scale_ + size_ * k_limb_digits - 1; position >= scale_; --position)
    if (digit(position) != 0)
      return position;
  return 0;
}

[[gnu::noinline]] int Decimal::lowest() const {
  for (int position = scale_; position < scale_ + size_ * k_limb_digits; ++position)
    if (digit(position) != 0)
      return position;
  return 0;
}

void Decimal::round_to(int position) {
  if (position <= scale_)
    return;
  const int next = digit(position - 1);
  const bool up = next > 5 || (next == 5 && (lowest() < position - 1 || digit(position) % 2 != 0));
  const int limb = (position - scale_) / k_limb_digits;
  const uint32_t unit = k_powers_of_ten[(position - scale_) % k_limb_digits];
  for (int index = 0; index < size_ && index <= limb; ++index)
    limbs_[index] -= index < limb ? limbs_[index] : limbs_[index] % unit;
  if (up)
    multiply_add(1, unit, limb);
}

} // namespace gridtest::startup
