// A tensor's memory, its checks, and reading it from a file.
#include "kernels/tensors/checks.h"

#include <gridtest/kernel_data/npy.h>
#include <gridtest/kernel_data/tensor_comparison.h>

using namespace gridtest::kernel_data;
using testing::internal::operand_field;
using testing::internal::Stream;
using testing::internal::Tag;

namespace gridtest {
namespace {

enum Checked : uint32_t { k_compared = 1, k_settled = 2 };

uint64_t salt_of(const TensorView &view) { return reinterpret_cast<uintptr_t>(view.elements); }

/// A change to one element always changes it.
[[gnu::noinline]] uint64_t checksum_of(const TensorView &view) {
  uint64_t sum = 0;
  for (int64_t index = 0, count = view.shape.count(); index < count; ++index)
    sum += random_word(view.bits(index), index);
  return sum;
}

/// Poison is also a value that a small integer may well have, so it proves nothing there.
int64_t count_poison(const TensorView &view, int64_t &first) {
  if (view.type != ElementType::Bool && !is_floating(view.type) && traits_of(view.type).size < 4)
    return 0;
  int64_t found = 0;
  for (int64_t index = view.shape.count(); index-- > 0;) {
    if (view.bits(index) == poison(view.type)) {
      first = index;
      ++found;
    }
  }
  return found;
}

[[noreturn]] void give_up_on_file(const char *path, const char *problem, Site site) {
  TensorReport(site, problem).line().text(path).text(" ").text(problem);
  __gridtest_give_up("A tensor could not be loaded.");
}

} // namespace

[[gnu::noinline]] TensorReport &TensorReport::line() {
  if (token_ != testing::internal::k_passed)
    return text("\n");
  token_ = testing::internal::fail(place_, file_, source_);
  return *this;
}

/// Text ends at a separator too, so that it can be one of a macro's arguments.
[[gnu::noinline]] TensorReport &TensorReport::text(const char *text) {
  testing::internal::argument({token_, operand_field()}, text, 0);
  return *this;
}

[[gnu::noinline]] TensorReport &TensorReport::number(int64_t value) {
  Stream{token_, operand_field()}.scalar(Tag::Signed, value);
  return *this;
}

[[gnu::noinline]] void TensorReport::element(ElementType type, uint64_t bits) {
  const Stream stream{token_, operand_field()};
  if (type == ElementType::Float64)
    stream.scalar(Tag::FullDouble, bits);
  else if (is_floating(type))
    testing::internal::exactly(stream, static_cast<float>(real_value(type, bits)));
  else if (traits_of(type).kind == 'i')
    number(sign_extended(type, bits));
  else
    stream.scalar(Tag::Unsigned, bits);
}

[[gnu::noinline]] TensorReport &TensorReport::tensor(const TensorView &view) {
  describe_tensor(*this, view);
  return *this;
}

[[gnu::noinline]] TensorReport &TensorChecks::line() {
  report_.line().text(name_).text(" ");
  return index_ < 0 ? report_ : report_.number(index_).text(" ");
}

/// Every thread of a test may be checking the one tensor.
void TensorChecks::mark(uint32_t flag) {
  __scoped_atomic_fetch_or(&tensor_.checked_, flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

void TensorChecks::settle() { mark(k_settled); }

[[gnu::noinline]] void TensorChecks::check_state() {
  const TensorView &view = tensor_.view_;
  if (!view.elements)
    return;
  if (const GuardDamage damage = inspect_guards(view, salt_of(view)); damage.any())
    describe_damage(line(), damage);
  if (tensor_.role_ == Tensor::Role::Input && checksum_of(view) != tensor_.checksum_)
    line().text("was changed, though it is an input");
  const uint32_t checked =
      __scoped_atomic_fetch_or(&tensor_.checked_, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (tensor_.role_ != Tensor::Role::Output || checked & k_compared)
    return;
  int64_t first = 0;
  if (const int64_t unwritten = count_poison(view, first)) {
    line().text("has ").number(unwritten).text(" of ").number(view.shape.count());
    describe_index(report_.text(" elements never written, the first at "), view.shape, first);
  }
}

[[gnu::noinline]] void TensorChecks::compare(const Tensor &expected, Tolerance tolerance) {
  if (!tensor_.view_.elements || !expected.view_.elements) {
    line().text("cannot be compared: a tensor was never built, or was moved from");
    return;
  }
  mark(k_compared);
  const Comparison comparison(tensor_.view_, expected.view_, tolerance,
                              tensor_.role_ != Tensor::Role::Input);
  if (!comparison.passed())
    comparison.describe(line());
}

[[gnu::noinline]] Tensor::Tensor(ElementType type, const Shape &shape, Role role, Site site)
    : view_{type, shape}, site_(site), role_(role) {
  if (!shape.fits(type))
    __gridtest_give_up("A tensor has at most 8 axes and 512 MiB, and no negative extent.");
  char *const block = static_cast<char *>(malloc(view_.bytes() + 2 * k_guard_bytes));
  if (!block)
    __gridtest_give_up("The heap has no room for a tensor; raise --heap-size.");
  view_.elements = block + k_guard_bytes;
  fill_guards(view_, salt_of(view_));
  if (role != Role::Input)
    for (int64_t index = 0, count = shape.count(); index < count; ++index)
      view_.set_bits(index, poison(type));
}

void Tensor::seal() { checksum_ = checksum_of(view_); }

[[gnu::noinline]] void Tensor::swap(Tensor &other) noexcept {
  std::swap(view_, other.view_);
  std::swap(site_, other.site_);
  std::swap(checksum_, other.checksum_);
  std::swap(role_, other.role_);
  std::swap(checked_, other.checked_);
}

[[gnu::noinline]] void Tensor::release() {
  if (!(checked_ & k_settled)) {
    TensorReport report(site_, "a tensor's end");
    TensorChecks(report, *this, "The tensor that was built here").check_state();
  }
  free(static_cast<char *>(view_.elements) - k_guard_bytes);
}

[[gnu::noinline]] Tensor output_for(const Tensor &expected, Site site) {
  Tensor made(expected.type(), expected.shape(), Tensor::Role::Output, site);
  for (int64_t index = 0, count = made.count(); index < count; ++index)
    made.view().set_bits(index, poison_unlike(made.type(), expected.view().bits(index)));
  return made;
}

Tensor load_tensor(const char *path, Site site) {
  return internal::load_tensor_as(path, nullptr, site);
}

[[gnu::noinline]] Tensor internal::load_tensor_as(const char *path, const TensorView *wanted,
                                                  Site site) {
  constexpr const char *k_unreadable = "cannot be read";
  char *const buffer = static_cast<char *>(malloc(k_max_npy_head));
  if (!buffer)
    give_up_on_file(path, "cannot be read into the heap; raise --heap-size", site);
  FILE *const file = fopen(path, "rb");
  if (!file)
    give_up_on_file(path, "cannot be opened", site);
  const auto read_at = [&](int64_t offset, int64_t size) {
    if (fseek(file, offset, SEEK_SET) != 0 ||
        static_cast<int64_t>(fread(buffer, 1, size, file)) != size)
      give_up_on_file(path, k_unreadable, site);
  };
  const int64_t file_size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (file_size < 0)
    give_up_on_file(path, k_unreadable, site);
  read_at(0, __builtin_elementwise_min(file_size, k_max_npy_head));
  NpyLayout layout;
  if (const char *problem = read_npy_layout(buffer, file_size, layout))
    give_up_on_file(path, problem, site);
  if (wanted && (wanted->type != layout.type || wanted->shape != layout.shape)) {
    TensorReport report(site, path);
    report.line().text(path).text(" holds ").tensor({layout.type, layout.shape});
    report.text(", not ").tensor(*wanted);
    __gridtest_give_up("A tensor could not be loaded.");
  }

  Tensor made(layout.type, layout.shape, Tensor::Role::Input, site);
  const int64_t size = traits_of(layout.type).size, batch = k_max_npy_head / size;
  for (int64_t first = 0, total = made.count(); first < total; first += batch) {
    const int64_t count = __builtin_elementwise_min(total - first, batch);
    read_at(layout.data_offset + first * size, count * size);
    place_npy_elements(layout, buffer, first, count, made.view());
  }
  fclose(file);
  free(buffer);
  made.seal();
  return made;
}

} // namespace gridtest

testing::internal::Token testing::internal::check_tensors(GRIDTEST_SITE_,
                                                          const ::gridtest::Tensor &actual,
                                                          const ::gridtest::Tensor &expected,
                                                          ::gridtest::Tolerance tolerance) {
  ::gridtest::TensorReport report(place, file, source);
  ::gridtest::TensorChecks checks(report, actual, source);
  checks.compare(expected, tolerance);
  checks.check_state();
  if (report.token() != k_passed)
    checks.settle();
  return report.token();
}
