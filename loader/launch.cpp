#include "loader/launch.h"

#include "loader/support/error.h"

#include "llvm/Support/MathExtras.h"

namespace gridtest::loader {
namespace {

uint64_t volume(const Extent &extent) {
  return llvm::SaturatingMultiply<uint64_t>(uint64_t{extent[0]} * extent[1], extent[2]);
}

} // namespace

uint64_t Grid::threads_per_block() const { return volume(threads); }

uint64_t Grid::thread_count() const {
  return llvm::SaturatingMultiply(volume(blocks), volume(threads));
}

std::string InnerLaunch::description() const {
  return kernel + (file.empty() ? "" : ", launched at " + file + ":" + std::to_string(line));
}

std::string Finding::shown() const {
  return printable((file.empty() ? "" : file + ":" + std::to_string(line) + ": ") + text + "\n");
}

std::string DeviceInfo::description() const {
  return simulated ? "simulated " + processor : name + " (" + processor + ", " + driver + ")";
}

} // namespace gridtest::loader
