// An access on its way through the checker.
#pragma once

#include "simulator/checkers/race/backlog.h"
#include "simulator/checkers/race/order.h"

#include <llvm/ADT/DenseMap.h>

namespace gridtest::simulator::race {

using Flags = llvm::DenseMap<const std::byte *, Flag>;

struct Word {
  Record reads, writes;
};

struct BlockState {
  BlockOrder order;
  std::vector<Word> shared;
  Backlog backlog;
  Flags flags;                  ///< Of shared memory.
  std::vector<Record *> crowds; ///< Those of global memory that it has joined.
};

/// One lane's access to one word, or several lanes' read of it.
struct Visit {
  const Touch &touch;
  BlockState &block;
  Flags &flags; ///< Those of its kind of memory.
  Time floor;
  Record record;
  const std::byte *word = nullptr;
};

} // namespace gridtest::simulator::race
