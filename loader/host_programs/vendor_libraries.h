// What becomes of each of the vendors' libraries in a program that runs on the simulator.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace gridtest::loader {

struct StandIn {
  std::string_view stem;
  std::string_view version; ///< Empty for any.
  std::string_view file;    ///< In `lib/gridtest`.
};

inline constexpr StandIn k_cuda_driver = {"libcuda", "", "libgridtest-sim-cuda.so"};
inline constexpr StandIn k_hsa_runtime = {"libhsa-runtime64", "", "libgridtest-sim-hsa.so"};
inline constexpr StandIn k_stand_ins[] = {k_cuda_driver,
                                          k_hsa_runtime,
                                          {"libcudart", "12", "cudart/libcudart.so.12"},
                                          {"libcudart", "13", "cudart/libcudart.so.13"}};

/// These call the driver through tables that NVIDIA does not publish. Each is a start of a name.
inline constexpr std::string_view k_closed_libraries[] = {
    "libcublas", "libcudnn",    "libcudss",    "libcufft",  "libcufile", "libcupti",
    "libcurand", "libcusolver", "libcusparse", "libnccl",   "libnpp",    "libcutensor",
    "libnvblas", "libnvinfer",  "libnvjpeg",   "libnvoptix"};

/// A file's name or a soname. Python's wheels put a hash after the stem: `libcudart-1f2e.so.12.4`.
struct LibraryName {
  std::string_view stem;
  std::string_view version; ///< The major one, if it has any.

  explicit LibraryName(std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    const size_t ending = path.find(".so");
    if (ending == path.npos)
      return;
    stem = path.substr(0, ending);
    if (const size_t dash = stem.rfind('-');
        dash != stem.npos && stem.find_first_not_of("0123456789abcdef", dash + 1) == stem.npos)
      stem = stem.substr(0, dash);
    version = path.substr(std::min(ending + 4, path.size()));
    version = version.substr(0, version.find('.'));
  }

  /// Null if Gridtest has none.
  const StandIn *stand_in() const {
    for (const StandIn &one : k_stand_ins)
      if (one.stem == stem && (one.version.empty() || one.version == version))
        return &one;
    return nullptr;
  }

  /// Why no program with this library can be simulated, to follow "PROGRAM ". Empty if it can.
  std::string refusal() const {
    if (stem == "libcudart" && !version.empty() && !stand_in())
      return "uses version " + std::string(version) +
             " of the CUDA runtime, and only 12 and 13 are simulated; build it with one of those";
    const auto is_ours = [&](std::string_view start) { return stem.starts_with(start); };
    if (std::ranges::none_of(k_closed_libraries, is_ours))
      return "";
    return "uses " + std::string(stem) +
           ", which needs NVIDIA's own driver and cannot be simulated; build the tests that do "
           "without it as a program of their own, or run this one on a GPU";
  }
};

} // namespace gridtest::loader
