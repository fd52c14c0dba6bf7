// Four ways in which threads hand data to each other, each with its fences left out in turn.
//
// A file that includes this has defined, in one language's words, the fences RELEASE() and
// ACQUIRE() and the atomics STORE, LOAD, EXCHANGE and ADD, which read the constant `k_words`. They
// are macros so that reports name the lines here. "RELEASES" and "ACQUIRES" mark those lines, and
// "DATA" the accesses that depend on them.
#pragma once

#include "words.h"

namespace {

constexpr int k_parties = 4;
constexpr int k_stride = 64; ///< Between the parties of one block, so that each has its own warp.

struct Board {
  int flags[k_parties], values[k_parties], sums[k_parties];
};

DEVICE Board global_board; // NOLINT(bugprone-dynamic-static-initializers): it is zeroed.

/// For the block's reach it is in shared memory. Null for a thread that has no part to play.
template <Reach k_reach> DEVICE Board *join(int &party) {
  Board *board = k_reach == Reach::Block ? gridtest::dynamic_shared<Board>() : &global_board;
  party = block() + thread() / k_stride;
  if (party == 0 && thread() == 0 && (k_reach == Reach::Block || gridtest::phase() == 0))
    *board = {};
  barrier();
  return gridtest::phase() == 1 && thread() % k_stride == 0 ? board : nullptr;
}

template <Words k_words> DEVICE void pass_message(Board &board, int party) {
  if (party == 0) {
    board.values[0] = opaque(7); // DATA
    RELEASE();
    STORE(&board.flags[0], 1); // RELEASES
  } else if (party == k_parties - 1) {
    while (LOAD(&board.flags[0]) == 0) { // ACQUIRES
    }
    ACQUIRE();
    const int value = board.values[0]; // DATA
    EXPECT_EQ(value, 7);
  }
}

template <Words k_words> DEVICE void count_under_lock(Board &board, int /*party*/) {
  while (EXCHANGE(&board.flags[0], 1) != 0) { // ACQUIRES
  }
  ACQUIRE();
  const int count = ++board.values[0]; // DATA
  RELEASE();
  STORE(&board.flags[0], 0); // RELEASES
  EXPECT_TRUE(count >= 1 && count <= k_parties);
}

template <Words k_words> DEVICE void sum_in_last(Board &board, int party) {
  board.values[party] = party + 1; // DATA
  RELEASE();
  if (ADD(&board.flags[0], 1) != k_parties - 1) // RELEASES ACQUIRES
    return;
  ACQUIRE();
  int sum = 0;
  for (const int &value : board.values)
    sum += value; // DATA
  EXPECT_EQ(sum, 10);
}

/// A flag says that a party's own value is there, and then that the sum up to it is.
template <Words k_words> DEVICE void scan_looking_back(Board &board, int party) {
  board.values[party] = party + 1; // DATA
  RELEASE();
  STORE(&board.flags[party], 1); // RELEASES
  int sum = party + 1;
  for (int other = party - 1, state = 0; other >= 0 && state != 2; --other) {
    do
      state = LOAD(&board.flags[other]); // ACQUIRES
    while (state == 0);
    ACQUIRE();
    sum += state == 2 ? board.sums[other] : board.values[other]; // DATA
  }
  board.sums[party] = sum; // DATA
  RELEASE();
  STORE(&board.flags[party], 2); // RELEASES
  EXPECT_EQ(sum, (party + 1) * (party + 2) / 2);
}

} // namespace

#define PAIR(language, name, pattern, reach, mistake)                                              \
  CASE(language##_##name##_##reach##_##mistake,                                                    \
       .blocks = Reach::reach == Reach::Block ? 1 : k_parties,                                     \
       .threads = Reach::reach == Reach::Block ? k_parties * k_stride : k_stride,                  \
       .shared_bytes = sizeof(Board), .phases = 2) {                                               \
    int party = 0;                                                                                 \
    if (Board *board = join<Reach::reach>(party))                                                  \
      ::pattern<words_for(Reach::reach, k_fixed ? Mistake::None : Mistake::mistake)>(*board,       \
                                                                                     party);       \
  }

#define PAIRS(language, reach, mistake)                                                            \
  PAIR(language, Message, pass_message, reach, mistake)                                            \
  PAIR(language, Lock, count_under_lock, reach, mistake)                                           \
  PAIR(language, LastSums, sum_in_last, reach, mistake)                                            \
  PAIR(language, LookBack, scan_looking_back, reach, mistake)

#define PAIRS_WITHOUT_A_FENCE(language)                                                            \
  PAIRS(language, Block, NoRelease)                                                                \
  PAIRS(language, Block, NoAcquire)                                                                \
  PAIRS(language, Device, NoRelease)                                                               \
  PAIRS(language, Device, NoAcquire)

#define PAIRS_WITH_A_NARROW_SCOPE(language)                                                        \
  PAIRS(language, Device, NarrowRelease)                                                           \
  PAIRS(language, Device, NarrowAcquire)                                                           \
  PAIRS(language, Device, NarrowAtomics)
