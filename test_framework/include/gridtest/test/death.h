// Death tests.
//
// The statement really runs and ends the worker. The loader notes how, and runs the test again in a
// new worker, where that statement is skipped and its verdict checked instead.
#pragma once

#include <gridtest/test/check_macros.h>
#include <gridtest/test/matcher.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

// Predicates on a status as `waitpid` gives it. `abort` and `assert` read as SIGABRT (6), a trap as
// SIGILL (4), and a bad access as SIGSEGV (11).
class ExitedWithCode {
public:
  explicit ExitedWithCode(int code) : code_(code) {}
  bool operator()(int status) const { return (status & 0x7f) == 0 && status >> 8 == code_; }

private:
  int code_;
};

class KilledBySignal {
public:
  explicit KilledBySignal(int signal) : signal_(signal) {}
  bool operator()(int status) const { return signal_ != 0 && (status & 0x7f) == signal_; }

private:
  int signal_;
};

namespace internal {

struct EndedBadly {
  bool operator()(int status) const { return status != 0; }
};

class DeathStatement {
public:
  explicit DeathStatement(const ::gridtest::protocol::DeathVerdict *verdict) : verdict_(verdict) {}
  DeathStatement(const DeathStatement &) = delete;
  ~DeathStatement() {
    if (is_to_run())
      __gridtest_outlive_death(ReportKind::DeathReturned);
  }

  bool is_to_run() const { return verdict_ == nullptr; }

  template <class Predicate>
  Token check(GRIDTEST_SITE_, Predicate predicate, bool has_right_output = true) const {
    const bool accepted = predicate(static_cast<int>(verdict_->wait_status));
    if (accepted && verdict_->died_as_told && has_right_output)
      return k_passed;
    return Stream{fail(place, file, source), operand_field()}.value(accepted).token;
  }

private:
  const ::gridtest::protocol::DeathVerdict *verdict_;
};

/// The loader judges a regular expression, and the device a matcher.
template <class M> class MatchedDeathStatement {
public:
  MatchedDeathStatement(const char *file, int line, const char *source, const M &matcher)
      : matcher_(matcher),
        statement_(__gridtest_reach_matched_death(file, line, source, &output_, &size_)) {}

  bool is_to_run() const { return statement_.is_to_run(); }

  template <class Predicate> Token check(GRIDTEST_SITE_, Predicate predicate) const {
    const Token token = statement_.check(place, file, source, predicate,
                                         matches(matcher_, std::string(output_, size_)));
    if (token > k_quiet) {
      std::ostringstream expected;
      describe(matcher_, false, &expected);
      Stream{token, operand_field(1)} << expected.str();
    }
    return token;
  }

private:
  M matcher_;
  const char *output_ = "";
  size_t size_ = 0;
  DeathStatement statement_;
};

template <class Pattern>
auto reach_death(const char *file, int line, const char *source, const Pattern &pattern) {
  if constexpr (is_matcher<Pattern>)
    return MatchedDeathStatement<Pattern>(file, line, source, pattern);
  else if constexpr (is_string<Pattern>)
    return DeathStatement(__gridtest_reach_death(file, line, source, pattern.c_str()));
  else
    return DeathStatement(__gridtest_reach_death(file, line, source, pattern));
}

} // namespace internal
} // namespace testing
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_DEATH_(severity, statement, predicate, pattern)                                   \
  GRIDTEST_STATEMENT_                                                                              \
  if (const auto gridtest_death =                                                                  \
          ::testing::internal::reach_death(__FILE__, __LINE__, #statement, pattern);               \
      gridtest_death.is_to_run()) {                                                                \
    if (gridtest_death.is_to_run()) { /* So that what follows is not unreachable. */               \
      statement;                                                                                   \
    }                                                                                              \
    __gridtest_outlive_death(::testing::internal::ReportKind::DeathSurvived);                      \
  } else if (const ::testing::internal::Token gridtest_token = gridtest_death.check(               \
                 GRIDTEST_AT_(Death, severity, __LINE__), __FILE__, #statement, predicate);        \
             gridtest_token == 0)                                                                  \
    ;                                                                                              \
  else                                                                                             \
    GRIDTEST_AFTER_##severity(gridtest_token)

#define EXPECT_EXIT(statement, predicate, pattern)                                                 \
  GRIDTEST_DEATH_(Failure, statement, predicate, pattern)
#define ASSERT_EXIT(statement, predicate, pattern)                                                 \
  GRIDTEST_DEATH_(Fatal, statement, predicate, pattern)
#define EXPECT_DEATH(statement, pattern)                                                           \
  EXPECT_EXIT(statement, ::testing::internal::EndedBadly(), pattern)
#define ASSERT_DEATH(statement, pattern)                                                           \
  ASSERT_EXIT(statement, ::testing::internal::EndedBadly(), pattern)
#define EXPECT_DEATH_IF_SUPPORTED(statement, pattern) EXPECT_DEATH(statement, pattern)
#define ASSERT_DEATH_IF_SUPPORTED(statement, pattern) ASSERT_DEATH(statement, pattern)

#ifdef NDEBUG
#define EXPECT_DEBUG_DEATH(statement, pattern) GRIDTEST_JUST_RUN_(statement)
#define ASSERT_DEBUG_DEATH(statement, pattern) GRIDTEST_JUST_RUN_(statement)
#else
#define EXPECT_DEBUG_DEATH(statement, pattern) EXPECT_DEATH(statement, pattern)
#define ASSERT_DEBUG_DEATH(statement, pattern) ASSERT_DEATH(statement, pattern)
#endif
