// State for each word of global memory, made as memory is touched.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <array>
#include <memory>

namespace gridtest::simulator::race {

/// One `Cell` for each number, value-initialised.
template <typename Cell> class Shadow {
public:
  [[gnu::always_inline]] Cell &at(uint64_t index) {
    Page *&page = recent(index / k_page_cells);
    if (page == nullptr) [[unlikely]]
      page = add_page(index / k_page_cells);
    return (*page)[index % k_page_cells];
  }

  /// Null if nothing near it has been asked for by `at`.
  Cell *find(uint64_t index) {
    Page *page = recent(index / k_page_cells);
    return page != nullptr ? &(*page)[index % k_page_cells] : nullptr;
  }

  template <typename Visit>
  [[gnu::always_inline]] void visit_existing(uint64_t first, uint64_t count, Visit visit) {
    for (uint64_t index = first, step = 0; index < first + count; index += step) {
      step = std::min(first + count - index, k_page_cells - index % k_page_cells);
      if (Cell *cells = find(index))
        for (uint64_t cell = 0; cell < step; ++cell)
          visit(index + cell, cells[cell]);
    }
  }

  uint64_t bytes() const { return pages_.size() * sizeof(Page); }

  void clear() {
    pages_.shrink_and_clear();
    recent_ = {};
  }

private:
  static constexpr uint64_t k_page_cells = 256;

  using Page = std::array<Cell, k_page_cells>;

  struct Recent {
    uint64_t number = UINT64_MAX;
    Page *page = nullptr;
  };

  [[gnu::noinline]] Page *add_page(uint64_t number) {
    return (pages_[number] = std::make_unique<Page>()).get();
  }

  [[gnu::noinline]] Page *look_up(uint64_t number) const {
    const auto found = pages_.find(number);
    return found != pages_.end() ? found->second.get() : nullptr;
  }

  Page *&recent(uint64_t number) {
    Recent &entry = recent_[(number ^ number >> 8) % recent_.size()];
    if (entry.number != number) [[unlikely]]
      entry = {number, look_up(number)};
    return entry.page;
  }

  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages_;
  std::array<Recent, 256> recent_;
};

} // namespace gridtest::simulator::race
