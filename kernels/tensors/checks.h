// What can be wrong with a tensor, and the report that says so.
#pragma once

#include <gridtest/tensor.h>

namespace gridtest {

/// One failure of any number of lines, which is opened when its first line begins. It is the `Out`
/// of kernel_data/tensor_comparison.h.
class TensorReport {
public:
  TensorReport(testing::internal::Place place, const char *file, const char *source)
      : place_(place), file_(file), source_(source) {}
  /// `source` tells apart reports that blame one line.
  TensorReport(Site site, const char *source)
      : TensorReport(GRIDTEST_AT_(Worded, Failure, site.line), site.file, source) {}

  TensorReport &line();
  TensorReport &text(const char *text);
  TensorReport &number(int64_t value);
  void element(ElementType type, uint64_t bits);
  TensorReport &tensor(const TensorView &view);

  testing::internal::Token token() const { return token_; }

private:
  testing::internal::Place place_;
  const char *file_;
  const char *source_;
  testing::internal::Token token_ = testing::internal::k_passed;
};

/// Reports what is wrong with one tensor, a line for each fault.
class TensorChecks {
public:
  /// Lines call the tensor `name`, with `index` after it unless that is negative.
  TensorChecks(TensorReport &report, const Tensor &tensor, const char *name, int index = -1)
      : report_(report), tensor_(tensor), name_(name), index_(index) {}

  /// The guard bands, an input's elements, and an output's poison unless it has been compared.
  void check_state();
  void compare(const Tensor &expected, Tolerance tolerance);
  /// Its faults have been told, so its destructor is to say nothing.
  void settle();

private:
  TensorReport &line();
  void mark(uint32_t flag);

  TensorReport &report_;
  const Tensor &tensor_;
  const char *name_;
  int index_;
};

} // namespace gridtest
