// The names and texts of errors.
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

namespace {

struct ErrorText {
  Result result;
  const char *text;
};

constexpr ErrorText k_error_names[] = {
#define GRIDTEST_CUDA_ERROR_NAME(name, vendor_name, value) {Result::name, #vendor_name},
    GRIDTEST_CUDA_RESULTS(GRIDTEST_CUDA_ERROR_NAME)
#undef GRIDTEST_CUDA_ERROR_NAME
};

constexpr ErrorText k_error_texts[] = {
    {Result::Success, "no error"},
    {Result::InvalidValue, "an argument is invalid"},
    {Result::OutOfMemory, "out of memory"},
    {Result::NotInitialized, "the driver is not initialised"},
    {Result::NoDevice, "no device is visible"},
    {Result::InvalidContext, "the thread has no context"},
    {Result::InvalidPtx, "the PTX is invalid"},
    {Result::IllegalAddress, "a kernel made an illegal memory access"},
    {Result::LaunchOutOfResources, "the launch asks for too many resources"},
    {Result::HardwareStackError, "a kernel overflowed its stack"},
    {Result::IllegalInstruction, "a kernel executed an illegal instruction"},
    {Result::MisalignedAddress, "a kernel made a misaligned memory access"},
    {Result::InvalidPc, "a kernel jumped to an invalid address"},
    {Result::LaunchFailed, "a kernel failed"},
    {Result::Unknown, "unknown error"}};

} // namespace

Result cuGetErrorName(Result error, const char **name) {
  const auto *found = std::ranges::find(k_error_names, error, &ErrorText::result);
  const bool is_known = found != std::end(k_error_names);
  const Result given = give(name, is_known ? found->text : nullptr);
  return is_known ? given : Result::InvalidValue;
}

Result cuGetErrorString(Result error, const char **text) {
  const auto *found = std::ranges::find(k_error_texts, error, &ErrorText::result);
  return found != std::end(k_error_texts) ? give(text, found->text) : cuGetErrorName(error, text);
}

} // namespace gridtest::protocol::cuda
