// How often each line, function and branch ran. Counts from any image, architecture or program add
// up here, since they are kept by their place in the source.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gridtest::coverage {

/// A line and a column.
using Position = std::pair<uint32_t, uint32_t>;

/// All instantiations of one.
struct Function {
  std::string name; ///< The symbol of one of them.
  uint64_t count = 0;
  uint32_t last_line = 0;
  /// Otherwise it was never used, and clang has mapped its body as one piece, comments and all.
  bool is_compiled = true;
};

struct Branch {
  uint32_t end_column = 0;
  /// When true, then when false. A side that the compiler has ruled out is missing.
  std::array<std::optional<uint64_t>, 2> counts;
};

struct Share {
  uint64_t covered = 0;
  uint64_t all = 0;

  void add(uint64_t count) {
    covered += count != 0 ? 1 : 0;
    ++all;
  }
};

/// Of lines, functions and branches.
using Shares = std::array<Share, 3>;

struct File {
  std::map<uint32_t, uint64_t> lines;
  std::map<Position, Function> functions;
  /// By where the condition starts; in a macro, after where that and those around it are used.
  std::map<std::vector<Position>, Branch> branches;

  void add(File other);
  void count(Shares &shares) const;
};

struct Coverage {
  std::map<std::string, File> files; ///< By absolute path.
  uint64_t lost_launches = 0;

  void add(Coverage other);
  Shares totals() const;
};

} // namespace gridtest::coverage
