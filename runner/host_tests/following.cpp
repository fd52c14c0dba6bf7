// A result comes from GoogleTest's stream of events, which the agent passes on, and never from what
// the program prints. Whatever happens belongs to the innermost thing that has begun: a test, a
// suite or the program.
//
// The stream has one gap: it does not tell a skip from a failure. So each such *part* counts as a
// failure unless the console has just called it a skip, and GoogleTest's own verdicts overrule
// both: the suite's when that ends, and each test's in the XML report.
#include "runner/host_tests/following.h"

#include "loader/support/signals.h"
#include "loader/support/subprocess.h"
#include "runner/host_tests/gtest_files.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>
#include <cmath>
#include <sys/wait.h>

namespace gridtest::runner {
namespace {

using namespace loader;
using llvm::StringRef;
using protocol::FindingKind;

/// Of each kind, in one test.
constexpr size_t k_max_host_entries = 100;

/// "event=TestStart&name=Adds", with %XX for the bytes that would break it.
llvm::StringMap<std::string> parse_event(StringRef line) {
  llvm::StringMap<std::string> fields;
  for (const StringRef field : llvm::split(line.rtrim('\n'), '&')) {
    auto [name, rest] = field.split('=');
    for (std::string &value = fields[name]; !rest.empty();) {
      uint8_t byte = 0;
      const bool is_escape =
          rest.size() >= 3 && rest[0] == '%' && llvm::tryGetHexFromNibbles(rest[1], rest[2], byte);
      value += is_escape ? static_cast<char>(byte) : rest[0];
      rest = rest.drop_front(is_escape ? 3 : 1);
    }
  }
  return fields;
}

/// What this process has done in a test, or in a suite or the program outside their tests.
struct Account {
  Result *result = nullptr; ///< Null for what was not asked for.
  std::string name;
  std::vector<Entry> parts; ///< GoogleTest's skips and failures.
  std::vector<Entry> findings;
  std::vector<Entry> loss; ///< How the process was lost here, if it was.
  bool has_sure_failure = false;

  bool has_failed_part() const { return !llvm::all_of(parts, std::mem_fn(&Entry::is_skip)); }
  bool failed() const { return has_failed_part() || !findings.empty() || !loss.empty(); }

  void overrule(bool has_failed) {
    if (has_failed == has_failed_part() || has_sure_failure)
      return;
    if (parts.empty())
      parts.push_back({.text = "GoogleTest counts it as failed."});
    for (Entry &part : parts)
      part.status = has_failed ? Status::Failed : Status::Skipped;
  }
};

class Follower final : HostListener {
public:
  Follower(const Following &how, RunResult &run)
      : how_(how), simulation_(how.simulation), run_(run), program_{.result = &run} {
    for (SuiteResult &suite : run.suites)
      for (TestResult &test : suite.tests)
        if (is_awaited(test))
          awaited_.emplace(suite.name + "." + test.name, &test);
  }

  llvm::Error follow() {
    GRIDTEST_TRY(process_.start(how_.command));
    allow(how_.start_limit_s);
    while (!process_.wait_status() && !is_stopped_ && !interrupting_signal() && now() < deadline_)
      process_.serve(deadline_ - now());
    if (interrupting_signal())
      lose("was interrupted.");
    else if (!is_stopped_ && process_.wait_status())
      judge_ending(*process_.wait_status());
    else if (!is_stopped_)
      time_out();
    process_.kill();
    settle();
    return llvm::Error::success();
  }

private:
  struct Suite : Account {
    std::list<Account> tests;
    bool is_blocked = false; ///< A set-up failed before its first test.
  };

  Account &current() { return test_ ? *test_ : suite_ ? *suite_ : program_; }
  TestResult *current_test() { return test_ ? static_cast<TestResult *>(test_->result) : nullptr; }

  void allow(double seconds) {
    limit_s_ = seconds;
    deadline_ = seconds > 0 ? now() + seconds : INFINITY;
  }

  void stop() {
    is_stopped_ = true;
    process_.hold();
  }

  void on_output(StringRef text) override { append_bounded(output_, text); }

  Texts on_message(const Message &message) override {
    if (message.kind != MessageKind::TestEvent)
      return simulation_ ? simulation_->answer(message, [&](const Finding &one) { add(one); })
                         : Texts();
    if (tester_ == 0)
      tester_ = message.sender;
    if (message.sender == tester_ && message.texts.size() == 2 && !is_timed_out_)
      on_event(parse_event(message.texts[0]), message.texts[1]);
    return {};
  }

  void add(const Finding &finding) {
    std::vector<Entry> &entries = current().findings;
    const bool is_error = finding.kind == FindingKind::Unsupported;
    if (finding.kind == FindingKind::Position)
      positions_ += "\n" + finding.text;
    else if (finding.kind == FindingKind::Suppressed)
      ++(test_ != nullptr && test_->result != nullptr ? test_->result->suppressed
                                                      : run_.suppressed);
    else if (entries.size() < k_max_host_entries || (is_error && !has_error_))
      entries.push_back(
          {is_error ? Status::Error : Status::Failed, finding.file, finding.line, finding.text});
    has_error_ |= is_error;
  }

  void on_event(const llvm::StringMap<std::string> &fields, const std::string &damage) {
    const std::string event = fields.lookup("event");
    const bool passed = fields.lookup("passed") == "1";
    if (event == "TestPartResult")
      return add_part(fields);
    if (event == "TestEnd" && test_)
      judge_test(passed);
    if (!damage.empty()) {
      lose("left the device's context poisoned, with " + damage + ".");
      return stop();
    }
    if (event == "TestEnd" && test_)
      end_test();
    else if (event == "TestStart" && suite_)
      start_test(fields.lookup("name"));
    else if (event == "TestCaseStart")
      start_suite(fields.lookup("name"));
    else if (event == "TestCaseEnd" && suite_)
      end_suite(passed);
    else if (event == "TestProgramEnd")
      end_program(passed);
    if (simulation_)
      simulation_->is_checked = test_ != nullptr;
    allow(how_.test_limit_s);
  }

  /// Whether the console has just shown the part with this word. If so, that copy is dropped.
  bool take_from_console(const Entry &part, StringRef word) {
    const std::string shown = part.location() + ": " + word.str() + "\n" + part.text + "\n";
    const size_t start = output_.rfind(shown);
    if (start == std::string::npos ||
        !StringRef(output_).substr(start + shown.size()).trim().empty())
      return false;
    output_.resize(start);
    return true;
  }

  void add_part(const llvm::StringMap<std::string> &fields) {
    Entry part{.file = fields.lookup("file"), .text = fields.lookup("message")};
    StringRef(fields.lookup("line")).getAsInteger(10, part.line);
    Account &account = current();
    const bool had_failed = account.has_failed_part();
    if (take_from_console(part, "Failure"))
      account.has_sure_failure = true;
    else if (take_from_console(part, "Skipped"))
      part.status = Status::Skipped;
    else if (StringRef(part.text).starts_with("Succeeded"))
      return;
    if (account.parts.size() < k_max_host_entries || (!had_failed && !part.is_skip()))
      account.parts.push_back(std::move(part));
  }

  void start_suite(const std::string &name) {
    const auto found = llvm::find_if(run_.suites, [&](auto &suite) { return suite.name == name; });
    suite_ = &suites_.emplace_back();
    suite_->result = found != run_.suites.end() ? &*found : nullptr;
    suite_->name = name;
    output_.clear();
  }

  void start_test(const std::string &name) {
    if (suite_->tests.empty())
      suite_->is_blocked = suite_->has_failed_part() || program_.has_failed_part();
    test_ = &suite_->tests.emplace_back();
    test_->name = suite_->name + "." + name;
    if (const auto found = awaited_.lower_bound(test_->name);
        found != awaited_.end() && found->first == test_->name) {
      test_->result = found->second;
      mark_begun(*found->second);
      awaited_.erase(found);
      has_progressed_ = true;
    }
    output_.clear();
    started_ = now();
  }

  static void mark_begun(TestResult &test) {
    test.started_ms =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  }

  void judge_test(bool passed) {
    test_->has_sure_failure &= !passed;
    if (passed)
      test_->parts.clear();
    else if (test_->parts.empty())
      test_->overrule(true);
  }

  void end_test() {
    const bool has_failed = test_->has_sure_failure || !test_->findings.empty();
    if (TestResult *test = current_test()) {
      test->elapsed_ms = static_cast<int64_t>((now() - started_) * 1000);
      if (test_->failed())
        test->output = output_;
    }
    test_ = nullptr;
    output_.clear();
    if (how_.fail_fast && has_failed)
      stop();
  }

  void end_suite(bool passed) {
    const bool is_explained = suite_->has_failed_part() ||
                              llvm::any_of(suite_->tests, std::mem_fn(&Account::has_failed_part));
    for (Account &test : suite_->tests)
      if (!test.parts.empty() && (passed || !is_explained))
        test.overrule(!passed);
    if (passed)
      suite_->overrule(false);
    suite_ = nullptr;
    if (how_.fail_fast && !passed)
      stop();
  }

  void end_program(bool passed) {
    has_ended_ = true;
    has_passed_ = passed;
    if (passed)
      program_.overrule(false);
  }

  /// `how` follows the name of what was running, and ends the sentence.
  void lose(const std::string &how) {
    is_lost_in_set_up_ = !test_ && (suite_ ? suite_->tests.empty() : suites_.empty());
    const std::string what = test_     ? test_->result ? "The test" : "The test " + test_->name
                             : !suite_ ? "Outside its tests, the program"
                             : is_lost_in_set_up_ ? "SetUpTestSuite"
                                                  : "TearDownTestSuite";
    Entry entry{.text = what + " " + how};
    if (const TestResult *test = current_test())
      std::tie(entry.file, entry.line) = std::tie(test->file, test->line);
    else if (!output_.empty())
      entry.text += "\nIt printed:\n" + output_;
    current().loss.push_back(std::move(entry));
    if (test_)
      end_test();
  }

  void time_out() {
    is_timed_out_ = true;
    process_.sample_positions();
    lose("timed out after " + seconds_text(limit_s_) + "." + positions_);
  }

  void judge_ending(int status) {
    if (!has_ended_)
      lose(ending_text(status) +
           (tester_ == 0 ? ", and GoogleTest reported no start. Does main call RUN_ALL_TESTS?"
            : WIFEXITED(status) ? ", before GoogleTest had finished."
                                : "."));
    else if (WIFSIGNALED(status) || (WEXITSTATUS(status) != 0 && has_passed_))
      lose(ending_text(status) + ".");
  }

  /// What was not asked for has no row of its own, but its failure must not be lost.
  void book(Account &account) {
    if (!account.result && !account.failed())
      return;
    if (account.failed())
      std::erase_if(account.parts, std::mem_fn(&Entry::is_skip));
    Result &result = account.result ? *account.result : run_;
    if (!account.result)
      result.entries.push_back({.text = account.name + " was not asked for, but ran and failed:"});
    llvm::append_range(result.entries,
                       llvm::concat<Entry>(account.findings, account.parts, account.loss));
  }

  static Entry obstacle(const Account &set_up, const std::string &what) {
    const bool has_error = Result{.entries = set_up.findings}.has_error();
    return {.status = has_error ? Status::Error : Status::Failed,
            .text = "Not run: " + what + " failed."};
  }

  /// Gives a result to each awaited test whose name starts so.
  void close_awaited(StringRef start, const Entry &entry) {
    std::erase_if(awaited_, [&](const auto &awaited) {
      if (!StringRef(awaited.first).starts_with(start))
        return false;
      mark_begun(*awaited.second);
      awaited.second->entries.push_back(entry);
      return has_progressed_ = true;
    });
  }

  void close_what_cannot_run() {
    if (is_lost_in_set_up_ && suite_)
      close_awaited(suite_->name + ".", obstacle(*suite_, "SetUpTestSuite of " + suite_->name));
    if (suites_.empty() && program_.failed())
      close_awaited("", obstacle(program_, "the start of the program"));
    else if (suites_.empty() && !program_.parts.empty())
      close_awaited("", program_.parts.front());
    else if (has_ended_ || !has_progressed_)
      close_awaited("", {.text = "Not run: the program passed it over. Does main set a filter?"});
  }

  void settle() {
    const llvm::StringMap<bool> failures =
        has_ended_ ? read_failures(how_.report) : llvm::StringMap<bool>();
    for (Suite &suite : suites_) {
      for (Account &test : suite.tests) {
        if (const auto verdict = failures.find(test.name); verdict != failures.end())
          test.overrule(verdict->second);
        // GoogleTest skips the tests after a failed set-up, with a part that has no text.
        if (test.parts.size() == 1 && test.parts.front().text.empty() && suite.is_blocked &&
            (suite.has_failed_part() || program_.has_failed_part()))
          test.parts = {obstacle(suite, suite.has_failed_part() ? "SetUpTestSuite of " + suite.name
                                                                : "the set-up of an environment")};
        book(test);
      }
      book(suite);
    }
    if (!interrupting_signal())
      close_what_cannot_run();
    book(program_);
    if (has_ended_ && !has_passed_ && !run_.anything_failed())
      run_.entries.push_back({.text = "GoogleTest counts the program as failed."});
  }

  const Following &how_;
  std::optional<Simulation> simulation_;
  RunResult &run_;
  std::multimap<std::string, TestResult *> awaited_;

  Account program_;
  std::list<Suite> suites_;
  Suite *suite_ = nullptr;
  Account *test_ = nullptr;
  std::string output_; ///< Since the last start or end of a test.
  std::string positions_;

  pid_t tester_ = 0;
  double started_ = 0, limit_s_ = 0, deadline_ = 0;
  bool is_stopped_ = false, is_timed_out_ = false, is_lost_in_set_up_ = false;
  bool has_progressed_ = false, has_error_ = false, has_ended_ = false, has_passed_ = false;
  HostProcess process_{*this}; ///< Last, since it tells of its output until it has gone.
};

} // namespace

llvm::Error follow_tests(const Following &how, RunResult &run) {
  return Follower(how, run).follow();
}

} // namespace gridtest::runner
