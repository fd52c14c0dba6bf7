// A vector clock that is cheap to copy and to merge, however many threads a launch has.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>

#include <cstdint>

namespace gridtest::simulator::race {

/// One clock serves all threads. It ticks whenever one of them may synchronise.
using Time = uint32_t;

/// A time for each key, 0 at first. Copies share all that they have in common.
class Knowledge {
public:
  Knowledge() = default;
  Knowledge(uint64_t key, Time time) : root_(time != 0 ? leaf(key, time) : nullptr) {}

  /// Whether one is a copy of the other.
  bool operator==(const Knowledge &other) const { return root_ == other.root_; }
  bool empty() const { return root_ == nullptr; }
  Time at(uint64_t key) const;

  /// Each key gets the later of its two times.
  void add(const Knowledge &other) {
    if (other.root_ != nullptr && other.root_ != root_)
      root_ = merge(root_, other.root_);
  }

private:
  struct Node;
  using Link = llvm::IntrusiveRefCntPtr<const Node>;

  /// Of a Patricia trie. The keys below it agree with `prefix` above `bit`, and differ there.
  struct Node : llvm::RefCountedBase<Node> {
    Time time = 0;
    uint64_t prefix = 0;
    uint64_t bit = 0; ///< 0 for a leaf, whose prefix is its key.
    Link sides[2];
  };

  static Link leaf(uint64_t key, Time time);
  static Link merge(const Link &ours, const Link &theirs);
  static Link fork(uint64_t prefix, uint64_t bit, Link low, Link high);

  Link root_;
};

} // namespace gridtest::simulator::race
