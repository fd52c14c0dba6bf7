// What the simulator has to tell the user, and the wording that all such reports share.
#pragma once

#include "gridtest/protocol/simulator.h"
#include "simulator/core/launch.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gridtest::simulator {

struct Finding {
  protocol::FindingKind kind = protocol::FindingKind::Fault;
  std::string file;
  uint32_t line = 0;
  std::string text;

  protocol::Finding view() const { return {kind, line, file.c_str(), text.c_str()}; }
};

/// A thread at an instruction. Cheap to keep; it is turned into source lines only for a report.
struct StackTrace {
  std::shared_ptr<const Code> code;
  Dim3 block;
  Dim3 thread;
  std::vector<uint64_t> pcs; ///< The instruction, then its callers.

  static StackTrace of(const Warp &warp, unsigned lane);

  /// With those that were inlined, innermost first.
  std::vector<SourceFrame> frames() const;

  /// The innermost frame in the user's own code, or else the innermost.
  SourceFrame blamed_frame() const;

  /// "file:line" of that frame, or its function if the image has no line table.
  std::string place() const;

  /// "block (0,0,0), thread (1,0,0):" and a line for each frame.
  std::string describe() const;
};

/// `headline`, then "In " and the site.
Finding finding_at(protocol::FindingKind kind, const StackTrace &site, const std::string &headline);

/// Threads counted by where they are, for a deadlock or a timeout.
class Positions {
public:
  void add(const Warp &warp);
  bool empty() const { return groups_.empty(); }

  /// One for each source line, the most crowded first.
  std::vector<Finding> findings() const;

  /// The likeliest cause of a deadlock: a lane operation, or else the barrier with the fewest
  /// threads.
  SourceFrame odd_one_out() const;

private:
  struct Group {
    StackTrace first;
    uint64_t threads = 0;
    bool at_barrier = false;
  };

  std::map<std::vector<uint64_t>, Group> groups_;
};

/// Thread-safe.
class FindingLog {
public:
  void add(Finding finding);

  /// Adds a checker's finding, unless this scope has had one with the same key, or too many.
  void add_grouped(const std::string &key, Finding finding, Dim3 block = {});

  /// While blocks run at once, their findings wait, and are then added in the order of the blocks.
  void hold();
  void release_held();

  void begin_scope();

  std::vector<Finding> take();
  /// Later findings go there at once, and are not kept.
  void forward_to(void (*receive)(const protocol::Finding *)) { receiver_ = receive; }

private:
  std::atomic<void (*)(const protocol::Finding *)> receiver_ = nullptr;
  std::mutex mutex_;
  std::vector<Finding> findings_;
  std::set<std::string> keys_;
  size_t shown_ = 0;

  struct Held {
    std::string key;
    Finding finding;
  };
  std::optional<std::multimap<std::array<uint32_t, 3>, Held>> held_;
};

std::string to_string(Dim3 position);
std::string demangled(const std::string &symbol);
std::string hexadecimal(uint64_t value);

/// "1 byte", "2 bytes".
std::string count_of(uint64_t count, std::string_view noun);

} // namespace gridtest::simulator
