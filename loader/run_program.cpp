#include "loader/run_program.h"

#include "loader/support/error.h"
#include "loader/test_execution/checked_launch.h"

namespace gridtest::loader {
namespace {

/// A shell sees only the low byte, and a failure must not read as success.
int exit_status(int status) { return status != 0 && (status & 0xff) == 0 ? 1 : status & 0xff; }

/// `_begin`, `_start` and `_end`, under one time limit.
class ProgramRun final : Listener {
public:
  ProgramRun(const Image &image, const Options &options, Session &session, const Show &show)
      : image_(image), options_(options), session_(session), show_(show) {}

  llvm::Expected<int> run() {
    if (!step("a constructor", {},
              [&](Listener &to) { return session_.run_begin(time_left(), to); }))
      return status();
    if (llvm::Error error = session_.mark_scope(true, *this))
      return error;
    if (!step("main", options_.grid,
              [&](Listener &to) { return session_.run_main(options_.grid, time_left(), to); }))
      return status();
    int result = outcome_.status;
    if (!step("a destructor or exit handler", {},
              [&](Listener &to) { return session_.run_end(result, time_left(), to); })) {
      // Older releases of LLVM's libc end every program so.
      if (outcome_.ending == Ending::Exited && outcome_.status == 0)
        outcome_.status = result;
      return status();
    }
    if (llvm::Error error = session_.mark_scope(false, *this))
      return error;
    outcome_.status = result;
    return status();
  }

  uint64_t suppressed() const { return suppressed_; }

private:
  llvm::Error on_output(OutputStream stream, llvm::StringRef text) override {
    return show_(stream, text);
  }

  void on_finding(const Finding &finding) override {
    if (finding.kind == protocol::FindingKind::Suppressed) {
      ++suppressed_;
      return;
    }
    failed_ |= finding.kind == protocol::FindingKind::Checker;
    llvm::consumeError(on_output(OutputStream::Error, finding.shown()));
  }

  double time_left() const {
    double limit = options_.timeout_s.value_or(0);
    return limit > 0 ? std::max(limit - spent_s_, 1e-3) : 0;
  }

  bool step(const char *name, const Grid &grid, llvm::function_ref<Outcome(Listener &)> launch) {
    step_ = name;
    outcome_ = launch_with_checks(image_, session_, grid, *this, launch, [&](const Entry &entry) {
      failed_ |= !entry.is_skip();
      return show_(OutputStream::Out, entry_text(entry));
    });
    spent_s_ += outcome_.seconds;
    return outcome_.ending == Ending::Completed;
  }

  llvm::Expected<int> status() const {
    if (suppressed_ != 0)
      llvm::consumeError(show_(OutputStream::Error, note_line(suppressed_text(suppressed_))));
    switch (outcome_.ending) {
    case Ending::Completed:
    case Ending::Exited:
      return outcome_.status == 0 && failed_ ? k_status_failed : exit_status(outcome_.status);
    case Ending::Refused:
    case Ending::Unsupported:
    case Ending::Broken: return fail(outcome_.detail);
    default: break;
    }
    llvm::consumeError(
        show_(OutputStream::Error, note_line(llvm::Twine(step_) + " " + outcome_.detail + " on " +
                                             session_.device().description())));
    return outcome_.ending == Ending::TimedOut      ? k_status_timed_out
           : outcome_.ending == Ending::Interrupted ? 128 + outcome_.status
           : outcome_.ending == Ending::WorkerLost  ? k_status_cannot_run
                                                    : k_status_crashed;
  }

  const Image &image_;
  const Options &options_;
  Session &session_;
  const Show &show_;
  const char *step_ = "";
  Outcome outcome_;
  double spent_s_ = 0;
  uint64_t suppressed_ = 0;
  bool failed_ = false;
};

} // namespace

llvm::Expected<int> run_program(const Image &image, const Options &options, Session &session,
                                const Show &show, uint64_t *suppressed) {
  ProgramRun program(image, options, session, show);
  llvm::Expected<int> status = program.run();
  if (suppressed != nullptr)
    *suppressed = program.suppressed();
  return status;
}

} // namespace gridtest::loader
