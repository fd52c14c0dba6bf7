// The allocator against a map of the blocks that it has handed out.
#include "startup/heap/arena.h"

#include <gtest/gtest.h>
#include <map>

namespace gridtest::startup {
namespace {

class ArenaTest : public testing::Test {
protected:
  static constexpr uint32_t k_pages = 300;
  static constexpr size_t k_whole = (k_pages - 2) * Arena::k_page_bytes;

  ArenaTest() {
    memset(table_, 0xa5, sizeof table_);
    arena_.initialise(table_, memory_, k_pages);
  }

  Arena arena_;
  Arena::Page table_[k_pages];
  alignas(Arena::k_page_bytes) static inline char memory_[k_pages * Arena::k_page_bytes];
};

TEST_F(ArenaTest, BlocksNeverOverlapAndNothingIsLost) {
  uint64_t state = 1;
  const auto random = [&](size_t limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
  };
  std::map<char *, size_t> live;
  int refusals = 0;
  for (int step = 0; step < 50'000; ++step) {
    if (const auto chosen = live.lower_bound(memory_ + random(sizeof memory_));
        chosen != live.end() && random(5) < 2) {
      ASSERT_TRUE(arena_.release(chosen->first));
      live.erase(chosen);
      continue;
    }
    const size_t size = 1 + random(size_t{1} << random(15));
    const size_t alignment = size_t{16} << (random(4) == 0 ? random(10) : 0);
    char *block = arena_.allocate(size, alignment);
    refusals += block == nullptr;
    if (!block)
      continue;
    const size_t capacity = arena_.capacity(block);
    ASSERT_GE(capacity, size);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(block) % alignment, 0U);
    const auto after = live.lower_bound(block);
    ASSERT_TRUE(block + capacity <= (after == live.end() ? std::end(memory_) : after->first));
    ASSERT_TRUE(after == live.begin() ||
                std::prev(after)->first + std::prev(after)->second <= block);
    live[block] = capacity;
  }
  EXPECT_GT(refusals, 0);
  for (const auto &[block, capacity] : live)
    ASSERT_TRUE(arena_.release(block));
  EXPECT_TRUE(arena_.allocate(k_whole + 1, 16) == nullptr);
  EXPECT_TRUE(arena_.allocate(k_whole, 16) != nullptr);
}

TEST_F(ArenaTest, RefusesWhatIsNotALiveBlock) {
  char *kept = arena_.allocate(40, 16);
  for (const size_t size : {40, 100, 5000}) {
    char *block = arena_.allocate(size, 16);
    EXPECT_FALSE(arena_.release(block + 16));
    EXPECT_TRUE(arena_.release(block));
    EXPECT_FALSE(arena_.release(block));
  }
  EXPECT_FALSE(arena_.release(memory_));
  EXPECT_FALSE(arena_.release(std::end(memory_)));
  EXPECT_TRUE(arena_.release(kept));
}

} // namespace
} // namespace gridtest::startup
