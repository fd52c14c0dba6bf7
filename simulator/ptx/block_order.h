// Ranks a function's basic blocks, so that lanes that diverge come together again.
//
// A warp always runs its lanes of lowest rank. A block ranks after all that lead to it, and all of
// a loop ranks before what follows it, so lanes that arrive early wait there for the others. An
// edge back to a loop's head ranks after the loop's body, so that lanes start each turn together.
#pragma once

#include <cstdint>
#include <vector>

namespace gridtest::simulator::ptx {

struct BlockOrder {
  std::vector<uint32_t> rank;      ///< Of each block; from 1.
  std::vector<uint32_t> back_rank; ///< Of each head of a loop.

  uint32_t of_edge(uint32_t from, uint32_t to) const {
    return rank[to] <= rank[from] && back_rank[to] != 0 ? back_rank[to] : rank[to];
  }
};

/// Block 0 is the entry. Where the order is free, `reversed` makes the opposite choice.
BlockOrder order_blocks(const std::vector<std::vector<uint32_t>> &successors, bool reversed);

} // namespace gridtest::simulator::ptx
