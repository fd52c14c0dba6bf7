// What an image that is built for coverage holds, and the files in which counts are kept.
//
// A *map* says what each counter stands for. Its numbers are ULEB128, and a text is its size and
// then its bytes. Both kinds start with `k_coverage_version`, in one byte.
//
//   Regions  The number of files, and for each its path and the XXH3 of its content, or 0. Then to
//            the end, for each function: its name, clang's hash, its first counter and their
//            number, the number of its unit's files and the index of each, and clang's mapping as a
//            text.
//   Lines    The number of texts, and each. Then to the end, rows of five numbers: a counter, an
//            instance of a function (each inlined copy is one), the indices of the function's name
//            and of its file, and a line.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

inline constexpr uint8_t k_coverage_version = 1;

/// A constant with the map of regions.
inline constexpr char k_coverage_map_symbol[] = "__gridtest_coverage_map";
/// An array of `uint64_t`. A simulator lets threads update it unseen by its checkers and scheduler.
inline constexpr char k_coverage_counters_symbol[] = "__gridtest_coverage_counters";

enum class MapKind : uint32_t { Regions, Lines };

/// Within a coverage folder.
inline constexpr char k_counts_folder[] = "counts";
inline constexpr char k_counts_ending[] = ".counts";

/// A file of counts has this, a map, zeros up to a multiple of 8 bytes, and the counters.
struct CountsHead {
  char magic[16] = "gridtest-counts";
  uint32_t version = k_coverage_version;
  MapKind kind = MapKind::Regions;
  uint64_t lost_launches = 0; ///< After which the device could not be read.
  uint64_t map_bytes = 0;
};
static_assert(sizeof(CountsHead) == 40);

} // namespace gridtest::protocol
