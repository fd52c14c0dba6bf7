// Per-address state for checkers, made as memory is touched, and per-block state.
#pragma once

#include "simulator/core/block.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace gridtest::simulator {

/// One `Cell` for each number, value-initialised.
template <typename Cell> class Shadow {
public:
  /// Null once the shadow has taken all the host memory that it may.
  Cell *at(uint64_t index) {
    Recent &recent = recent_[index / k_page_cells % k_recent];
    if (recent.page == nullptr || recent.number != index / k_page_cells)
      recent = {index / k_page_cells, find_page(index / k_page_cells)};
    return recent.page != nullptr ? &(*recent.page)[index % k_page_cells] : nullptr;
  }

  void reset(uint64_t first, uint64_t count) {
    for (uint64_t index = first, step = 0; index < first + count; index += step) {
      step = std::min(first + count - index, k_page_cells - index % k_page_cells);
      if (const auto found = pages_.find(index / k_page_cells); found != pages_.end())
        std::fill_n(found->second->begin() + index % k_page_cells, step, Cell{});
    }
  }

  void clear() {
    pages_.clear();
    recent_ = {};
  }

private:
  static constexpr uint64_t k_page_cells = 256;
  static constexpr unsigned k_recent = 61;
  static constexpr uint64_t k_max_bytes = uint64_t{1} << 30;

  using Page = std::array<Cell, k_page_cells>;

  struct Recent {
    uint64_t number = 0;
    Page *page = nullptr;
  };

  Page *find_page(uint64_t number) {
    if (const auto found = pages_.find(number); found != pages_.end())
      return found->second.get();
    if (pages_.size() == k_max_bytes / sizeof(Page))
      return nullptr;
    return (pages_[number] = std::make_unique<Page>()).get();
  }

  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages_;
  std::array<Recent, k_recent> recent_;
};

/// One `State` for each resident block. The core reuses a `Block`, and so its state, for later
/// ones.
template <typename State> class PerBlock {
public:
  State &operator[](const Block &block) {
    if (&block != last_block_) {
      last_block_ = &block;
      last_state_ = &states_[&block];
    }
    return *last_state_;
  }

  void clear() {
    states_.clear();
    last_block_ = nullptr;
  }

private:
  std::unordered_map<const Block *, State> states_;
  const Block *last_block_ = nullptr;
  State *last_state_ = nullptr;
};

} // namespace gridtest::simulator
