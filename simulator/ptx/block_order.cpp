// A weak topological order: the strongly connected components in topological order, each with its
// head first and the rest ordered in the same way.
#include "simulator/ptx/block_order.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// Deeper loops are ranked in any order, which costs only convergence.
constexpr unsigned k_max_loop_depth = 64;

using Blocks = std::vector<uint32_t>;

class Orderer {
public:
  Orderer(const std::vector<Blocks> &successors, bool reversed)
      : successors_(successors), reversed_(reversed), number_(successors.size()),
        lowest_(successors.size()), order_{Blocks(successors.size()), Blocks(successors.size())} {}

  BlockOrder run() {
    rank({0}, 0);
    return std::move(order_);
  }

private:
  static constexpr uint32_t k_done = ~uint32_t{0};

  void rank(const Blocks &roots, unsigned depth) {
    std::vector<Blocks> components;
    for (size_t index = 0; index < roots.size(); ++index)
      find_components(pick(roots, index), components);
    for (; !components.empty(); components.pop_back()) {
      const Blocks &component = components.back();
      const uint32_t head = component.front();
      order_.rank[head] = next_rank_++;
      for (size_t index = 1; index < component.size(); ++index)
        if (depth < k_max_loop_depth)
          number_[component[index]] = 0;
        else
          order_.rank[component[index]] = next_rank_++;
      if (component.size() > 1)
        rank(successors_[head], depth + 1);
      order_.back_rank[head] = next_rank_++;
    }
  }

  uint32_t pick(const Blocks &blocks, size_t index) const {
    return blocks[reversed_ ? blocks.size() - 1 - index : index];
  }

  /// Tarjan's algorithm over the blocks that have no number, with a stack of its own.
  void find_components(uint32_t root, std::vector<Blocks> &components) {
    Blocks open;
    std::vector<std::pair<uint32_t, size_t>> path;
    const auto enter = [&](uint32_t block) {
      number_[block] = lowest_[block] = ++next_number_;
      open.push_back(block);
      path.emplace_back(block, 0);
    };
    if (number_[root] == 0)
      enter(root);
    while (!path.empty()) {
      const uint32_t block = path.back().first;
      if (path.back().second < successors_[block].size()) {
        const uint32_t next = pick(successors_[block], path.back().second++);
        if (number_[next] == 0)
          enter(next);
        else
          lowest_[block] = std::min(lowest_[block], number_[next]);
        continue;
      }
      path.pop_back();
      if (lowest_[block] != number_[block]) {
        lowest_[path.back().first] = std::min(lowest_[path.back().first], lowest_[block]);
        continue;
      }
      const auto head = std::find(open.rbegin(), open.rend(), block).base() - 1;
      for (const uint32_t member : components.emplace_back(head, open.end()))
        number_[member] = k_done;
      open.erase(head, open.end());
    }
  }

  const std::vector<Blocks> &successors_;
  bool reversed_;
  Blocks number_;
  Blocks lowest_;
  BlockOrder order_;
  uint32_t next_number_ = 0;
  uint32_t next_rank_ = 1;
};

} // namespace

BlockOrder order_blocks(const std::vector<Blocks> &successors, bool reversed) {
  return Orderer(successors, reversed).run();
}

} // namespace gridtest::simulator::ptx
