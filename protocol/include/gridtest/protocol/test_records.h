// How an image says which tests it has.
//
// The test macros hand each `Declaration` to the compiler plugin. It turns the functions into
// kernels and the declaration into a record: a global without pointers, which reads alike from
// every image format and needs no driver. A record is a `RecordHead`, then each `RecordText` in
// order with a NUL after it.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

/// Of the records and of all that test_messages.h and test_values.h describe.
inline constexpr uint32_t k_test_version = 1;

inline constexpr char k_record_prefix[] = "__gridtest_record_";
/// Starts the name of each kernel that is a record's `RecordText::Kernel`.
inline constexpr char k_test_kernel_prefix[] = "__gridtest_test_";

/// `void (const Declaration *)`. It has no definition: the plugin removes every call.
inline constexpr char k_declare_function[] = "__gridtest_declare";

/// In the name of each function that is marked `used` only so that such a call is compiled.
inline constexpr char k_anchor_name[] = "gridtest_anchor";

/// `int ()`, behind `RUN_ALL_TESTS`. The plugin refuses any use but `return` from `main`.
inline constexpr char k_run_all_tests_function[] = "__gridtest_run_all_tests";

/// `void ()`. The plugin makes a function that calls it follow IEEE 754, whatever the flags.
inline constexpr char k_exact_function[] = "__gridtest_exact";

/// A global in every image that calls `k_run_all_tests_function`, holding `k_test_version`.
inline constexpr char k_runs_tests_symbol[] = "__gridtest_runs_tests";

/// What it returns. The low byte is 125, so that a loader that knows nothing of tests fails.
inline constexpr int32_t k_run_all_tests_status = 0x52554e7d;

/// A number of blocks or threads. It is signed and wide so that a bad value reaches the report.
struct GridExtent {
  constexpr GridExtent() = default;
  constexpr GridExtent(int64_t x, int64_t y = 1, int64_t z = 1) : size{x, y, z}, given(1) {}

  int64_t size[3] = {};
  uint64_t given = 0;
};

inline constexpr uint32_t k_max_sweep = 15;

struct BlockSweep {
  int16_t count = 0;
  int16_t sizes[k_max_sweep] = {};
};

/// One block size, or several to be tried in turn.
struct BlockSizes {
  constexpr BlockSizes() = default;
  constexpr BlockSizes(int64_t x, int64_t y = 1, int64_t z = 1) : extent(x, y, z) {}
  constexpr BlockSizes(const BlockSweep &sweep) : sweep(sweep) {}

  GridExtent extent;
  BlockSweep sweep;
};

struct TestOptions {
  GridExtent blocks;
  BlockSizes threads;
  int64_t shared_bytes = 0;
  int64_t phases = 1;
  double timeout_s = -1; ///< 0 means no limit, and less means the loader's.
  int64_t stack_bytes = 0;
};

enum class RecordKind : uint32_t {
  Test,          ///< TEST, TEST_F, or a typed test with one of its types.
  ValueTest,     ///< TEST_P
  Instantiation, ///< INSTANTIATE_TEST_SUITE_P. Its kernel lists values and selects one.
  TypedPattern,  ///< TYPED_TEST_P, so that one which is never instantiated can be reported.
  AllowUninstantiated,
  Benchmark,
};

struct RecordHead {
  uint32_t version;
  RecordKind kind;
  uint32_t line;
  // Within one source file, tests are ordered by these three.
  uint32_t order;
  uint32_t position; ///< In REGISTER_TYPED_TEST_SUITE_P.
  uint32_t type_index;
  TestOptions options;
};
static_assert(sizeof(RecordHead) == 152);

/// Each is empty where it does not apply.
enum class RecordText : uint32_t {
  Prefix,
  Suite,
  Name,
  File,
  Kernel,
  SuiteKernel,    ///< Runs SetUpTestSuite or TearDownTestSuite.
  TypeNameKernel, ///< Runs a typed suite's name generator.
  Type,
  Fixture,
  Unit, ///< The same for all records of one translation unit.
  Count,
};

/// After the head, its members are the sources of the `RecordText`s, in the same order.
struct Declaration {
  using Function = void (*)();

  RecordHead head;
  const char *prefix = nullptr;
  const char *suite = nullptr;
  const char *name = nullptr;
  const char *file = nullptr;
  Function kernel = nullptr;
  Function suite_kernel = nullptr;
  Function type_name_kernel = nullptr;
  // Instances of a function template with one type argument, which the plugin demangles.
  Function type = nullptr;
  Function fixture = nullptr;
};
static_assert(sizeof(Declaration) == sizeof(RecordHead) + 9 * sizeof(uint64_t));

} // namespace gridtest::protocol
