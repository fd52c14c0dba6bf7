// The C functions of libgridtest-test.a, which the rest of these headers forward to.
//
// A failed check opens a report and gets a *token*. Tokens are odd, so that 0 can stand for a check
// that passed. Of the threads that fail one check, most get `k_quiet` and have nothing to send.
#pragma once

#if __cplusplus < 201703L
#pragma clang diagnostic fatal "-W#warnings" // So that nothing follows it.
#warning "Gridtest's tests need C++17 or later; give -std=c++17, or set CMAKE_CXX_STANDARD to 17"
#error "Gridtest's tests need C++17 or later"
#endif

#include <gridtest/linkage.h>
#include <gridtest/protocol/test_messages.h>
#include <gridtest/protocol/test_records.h>
#include <gridtest/protocol/test_values.h>
#include <stddef.h>
#include <stdint.h>

namespace testing {
class Environment;
} // namespace testing

namespace testing::internal {

using ::gridtest::protocol::Field;
using ::gridtest::protocol::ReportKind;
using ::gridtest::protocol::Severity;
using ::gridtest::protocol::Tag;

using Token = uint32_t;
inline constexpr Token k_passed = 0;
inline constexpr Token k_quiet = 1;

/// A kind, a severity and a line in one number, which keeps the code of a check small.
using Place = uint64_t;
#define GRIDTEST_PLACE_(kind, severity, line)                                                      \
  (static_cast<uint64_t>(kind) << 32 | static_cast<uint64_t>(severity) << 40 |                     \
   static_cast<uint32_t>(line))

/// What has happened on the calling thread in this launch.
enum ThreadFlag : uint32_t {
  k_had_failure = 1,
  k_had_fatal_failure = 2,
  k_had_skip = 4,
  k_had_new_fatal_failure = 8, ///< Since the innermost EXPECT_NO_FATAL_FAILURE began.
  k_has_trace = 16,
};

/// A growing row of pieces. Short ones stay off the heap, which has one lock for all threads.
struct Pieces {
  char *heap = nullptr;
  uint32_t size = 0;
  uint32_t capacity = 48;
  char local[48];
};

/// One SCOPED_TRACE. A thread has a single word of its own. While it has traces that word points
/// to the innermost, which keeps what the word otherwise holds.
struct Trace {
  Trace *outer;
  uint64_t failed_sites;
  const char *file;
  int line;
  const Pieces *text;
};

} // namespace testing::internal

GRIDTEST_BEGIN_C

[[gnu::error("tests need Gridtest's compiler plugin; build them with 'gridtest cc'")]] void
__gridtest_declare(const gridtest::protocol::Declaration *declaration);
int __gridtest_run_all_tests();
void __gridtest_remove_flags(int *argc, char **argv);

/// Marks its caller as a check: see the plugin's exact_checks.cpp.
[[gnu::nodebug]] inline void __gridtest_exact() {}

// Reports.
uint32_t __gridtest_fail(uint64_t place, const char *file, const char *source);
/// The same, with two scalar operands; `tags` holds a `Tag` for each.
uint32_t __gridtest_fail_scalars(uint64_t place, const char *file, const char *source,
                                 uint32_t tags, uint64_t first, uint64_t second);
/// The thread with the highest `badness` is shown instead of the lowest one.
uint32_t __gridtest_fail_ranked(uint64_t place, const char *file, const char *source,
                                uint32_t badness, uint64_t items);
/// Opens a report that is no failure. It is never quiet.
uint32_t __gridtest_note(uint64_t place, const char *file, const char *source);
void __gridtest_send(uint32_t token, testing::internal::Field field, const void *bytes,
                     size_t size);
void __gridtest_send_scalar(uint32_t token, testing::internal::Field field,
                            testing::internal::Tag tag, uint64_t bits);
void __gridtest_send_sized(uint32_t token, testing::internal::Field field,
                           testing::internal::Tag tag, const void *bytes, size_t size);

// Texts that stay on the device. When the heap is exhausted, a piece is dropped whole.
void __gridtest_add(testing::internal::Pieces *pieces, const void *bytes, size_t size);
void __gridtest_add_scalar(testing::internal::Pieces *pieces, testing::internal::Tag tag,
                           uint64_t bits);
void __gridtest_add_sized(testing::internal::Pieces *pieces, testing::internal::Tag tag,
                          const void *bytes, size_t size);
void __gridtest_clear(testing::internal::Pieces *pieces);
/// Replaces the pieces with one, their text, and returns that. A NUL follows it.
const char *__gridtest_render(testing::internal::Pieces *pieces, size_t *size);

/// Null text fits no pattern. A bad pattern fails the test.
bool __gridtest_match_regex(const char *pattern, const char *text, size_t size, bool is_whole);

// The calling thread.
uint32_t *__gridtest_thread_flags();
void __gridtest_push_trace(testing::internal::Trace *trace);
void __gridtest_pop_trace(testing::internal::Trace *trace);
/// Returns whether the thread has had neither a fatal failure nor a skip.
bool __gridtest_enter_stage(gridtest::protocol::Stage stage);

// The launch.
const gridtest::protocol::TestContext *__gridtest_context();
const gridtest::protocol::CurrentTest *__gridtest_running_test();
const void **__gridtest_parameter();
void __gridtest_add_environment(testing::Environment *environment, const char *type,
                                const char *file, int line);

/// Counts a death statement. Returns its verdict, or null if it is the one to execute.
const gridtest::protocol::DeathVerdict *
__gridtest_reach_death(const char *file, int line, const char *source, const char *pattern);
/// The same for a statement whose output a matcher is to judge. With a verdict, gives that output.
const gridtest::protocol::DeathVerdict *__gridtest_reach_matched_death(const char *file, int line,
                                                                       const char *source,
                                                                       const char **output,
                                                                       size_t *size);
/// Tells the loader that the statement did not die, and ends the program to undo its effects.
[[noreturn]] void __gridtest_outlive_death(testing::internal::ReportKind how);
/// Between these two the loader takes failures aside, and wants exactly one, with this text in it.
/// The first returns the thread's flags, which the second puts back.
uint32_t __gridtest_expect_failure(const char *file, int line, bool is_fatal, const char *text);
void __gridtest_judge_failure(uint32_t flags);
/// Fails the test and ends the calling thread; on AMD, its whole wave.
[[noreturn]] void __gridtest_give_up(const char *reason);

GRIDTEST_END_C
