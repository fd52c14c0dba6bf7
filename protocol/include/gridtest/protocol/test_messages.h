// What the test library and the loader tell each other while tests run.
//
// The loader writes a few globals between launches. The device sends *reports*, each as several
// `Opcode::Message` calls from one thread: a `PartHead`, then bytes to add to one field of the
// report. The `Head` field comes first. Nothing ends a report, so a trap half-way loses only the
// rest of it. A passing check sends nothing, unless it is a sweep.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

enum class ReportKind : uint8_t {
  // Checks. The source field has the text of the macro's arguments, and there is an operand for
  // each, unless noted.
  Explicit, ///< FAIL, ADD_FAILURE and GTEST_SKIP; nothing.
  Worded,   ///< No source; one operand with the whole text.
  True,     ///< The operand, if any, is an AssertionResult's message.
  False,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  CaseEqual,
  CaseNotEqual,
  Near,
  Predicate, ///< The first source is the predicate, which has no operand.
  NoFatalFailure,
  Errno,
  Death, ///< Whether the predicate accepted the status; and a matcher's description.
  Sweep, ///< As Worded. `items` counts inputs.

  // The rest are no failures.
  Progress,       ///< Only a head: a check has failed on `count` threads so far.
  Property,       ///< Key and value.
  Environment,    ///< One was registered; a function's name that has its type.
  Parameter,      ///< The next value of an instantiation, and its name.
  TypeName,       ///< What a typed suite's name generator said.
  DeathStatement, ///< One was reached; its regular expression, unless it has a matcher.
  DeathSurvived,
  DeathReturned,
  Measurement,     ///< A benchmark has run its loop; its items and bytes.
  SweepShare,      ///< A thread has done its share of a sweep. The site's `items` counts shares.
  Tally,           ///< An inner launch that sent reports has ended; the bytes of its `Tally`.
  FailureExpected, ///< A statement of <gtest/gtest-spi.h> begins; what its failure must say.
  FatalExpected,
  ExpectationEnded,
  Count,
};

enum class Severity : uint8_t { Failure, Fatal, Skip, Note };

/// Parts the macro's arguments in the source field.
inline constexpr char k_source_separator = '\037';

inline constexpr uint32_t k_max_operands = 5;

/// The loader drops what a field has beyond this.
inline constexpr uint32_t k_max_field_bytes = 1 << 16;

/// The operands and the streamed text are pieces, as test_values.h describes.
enum class Field : uint8_t {
  Head,
  File,
  Source,
  Streamed,
  Traces,
  Operand, ///< The first of `k_max_operands`.
  Count = Operand + k_max_operands,
};

struct PartHead {
  uint32_t token; ///< Names the report within a worker's life.
  uint16_t version;
  uint16_t field;
};
static_assert(sizeof(PartHead) == 8);

/// The traces field has one for each trace, innermost first, followed by its file and its pieces.
struct TraceHead {
  uint32_t line;
  uint32_t file_size;
  uint32_t text_size;
};

inline constexpr uint16_t k_no_site = 0xffff;

struct ReportHead {
  ReportKind kind;
  Severity severity;
  uint16_t site; ///< The check's index in the tally. There is none in a launch of one thread.
  uint32_t line;
  uint32_t thread; ///< Its index in the grid.
  uint32_t count;  ///< Threads that had failed this check when it was sent.
  uint64_t rank;   ///< Of a site's reports, the one with the highest rank is shown.
  uint64_t items;
};
static_assert(sizeof(ReportHead) == 32);

/// A `Tally`. The loader reads and zeroes it after a launch in which a report named a site or a
/// check failed.
inline constexpr char k_tally_symbol[] = "__gridtest_test_tally";

/// The most distinct checks that are told apart in a launch of several threads.
inline constexpr uint32_t k_max_sites = 64;
/// The most failures that a launch of one thread sends.
inline constexpr uint32_t k_max_single_reports = 1000;

struct CheckTally {
  uint64_t key;   ///< A hash of the check; 0 while the entry is free.
  uint64_t rank;  ///< The highest yet. A thread reports when it raises this.
  uint64_t lanes; ///< A bit for each lane number that failed.
  uint64_t items;
  uint32_t count; ///< Of threads; each is counted once.
  uint32_t highest;
};

struct Tally {
  uint64_t unreported; ///< Failures beyond either limit.
  /// On several threads it stands in for the sites of sweeps that have none. Thread 0 takes away
  /// what the others add for each, so it ends as 0 if all reach them equally often.
  uint64_t single_reports;
  /// Fatal failures and skips, which have a second allowance. On several threads: skips with no
  /// site.
  uint64_t late_reports;
  CheckTally sites[k_max_sites];
};
static_assert(sizeof(Tally) == 24 + 40 * k_max_sites);

/// A `TestContext`, which the loader writes when it changes.
inline constexpr char k_context_symbol[] = "__gridtest_test_context";

/// What a kernel is to do. Each kind of kernel knows only its own values.
enum class Action : uint32_t {
  // A suite's or an environment's.
  SetUp = 0,
  TearDown = 1,
  // An instantiation's.
  List = 2,
  Select = 3,
  // A test's.
  Run = 0,
  RunAndDescribeBenchmark = 2,
};

struct TestContext {
  uint32_t phase = 0;
  uint32_t seed = 1;
  Action action = Action::SetUp;
  uint32_t index = 0; ///< Of an environment or a value; or a benchmark's iterations.
  uint32_t phases = 1;

  bool operator==(const TestContext &other) const {
    return phase == other.phase && seed == other.seed && action == other.action &&
           index == other.index && phases == other.phases;
  }
};

/// What the plugin makes of a failed check of -fsanitize=undefined:
///   void (const char *file, uint32_t line, const char *text, uint32_t how, and two 128-bit values
///         as four `uint64_t`s)
/// The bytes 1 and 2 in the text stand for the values, and the low bytes of `how` are their `Tag`s.
inline constexpr char k_sanitizer_function[] = "__gridtest_fail_sanitizer";
inline constexpr uint32_t k_sanitizer_stops = 1 << 16; ///< In `how`: the thread must not go on.

/// Runs `TestContext::action` of the environment at `TestContext::index`.
inline constexpr char k_environment_kernel[] = "__gridtest_run_environment";

/// A pointer to a `uint64_t` in host memory, where the first thread notes its `Stage`. Device
/// memory would be unreadable after a fault.
inline constexpr char k_stage_word_symbol[] = "__gridtest_stage_word";

enum class Stage : uint32_t { Unknown, Constructor, SetUp, Body, TearDown, Destructor };

/// A `CurrentTest`, in images that ask for the running test's name.
inline constexpr char k_current_test_symbol[] = "__gridtest_current_test";

/// Texts with a NUL, cut to fit.
struct CurrentTest {
  char suite[256];
  char name[256];
  char type_param[256];
  char value_param[256];
  char file[1020];
  int32_t line;
};

/// A `Deaths`, in images with death tests. A test executes the first death statement that has no
/// verdict, which ends the worker. The loader adds the verdict and runs the test again.
inline constexpr char k_deaths_symbol[] = "__gridtest_test_deaths";
inline constexpr uint32_t k_max_deaths = 256;

struct DeathVerdict {
  int32_t wait_status;
  uint32_t died_as_told; ///< It died, and its output matched.
};

struct Deaths {
  uint32_t reached; ///< The device's count.
  uint32_t known;
  DeathVerdict verdicts[k_max_deaths];
};

/// A `DeathOutputs`, in images that give a death statement a matcher.
inline constexpr char k_death_outputs_symbol[] = "__gridtest_test_death_outputs";

/// What the statements with matchers wrote to stderr, one after another. The last may not fit.
struct DeathOutputs {
  uint32_t ends[k_max_deaths];
  char bytes[k_max_field_bytes];
};

} // namespace gridtest::protocol
