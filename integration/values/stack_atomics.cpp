// Atomics on the stack, which a GPU lacks, beside the same code on global memory.
#include <atomic>
#include <gridtest/gridtest.h>

namespace {

template <class T> [[gnu::noinline]] void exercise(std::atomic<T> &value) {
  value.store(5, std::memory_order_release);
  EXPECT_EQ(value.fetch_add(2), 5);
  EXPECT_EQ(value.exchange(9), 7);
  T expected = 1;
  EXPECT_FALSE(value.compare_exchange_strong(expected, 3));
  EXPECT_TRUE(value.compare_exchange_strong(expected, 3));
  EXPECT_EQ(value.load(), 3);
}

template <class T> void exercise_both() {
  static std::atomic<T> in_memory[33];
  std::atomic<T> on_stack;
  const uint64_t thread = gridtest::thread_index();
  exercise(thread % 2 ? on_stack : in_memory[thread]);
}

struct StackAtomics : testing::Test {
  std::atomic<int> member{0};
};

TEST_F(StackAtomics, WorkAsOthersDo, .threads = 33) {
  exercise(member);
  exercise_both<char>();
  exercise_both<int>();
  exercise_both<long>();
  exercise_both<double>();
}

} // namespace
