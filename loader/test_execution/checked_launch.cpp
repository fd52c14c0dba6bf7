#include "loader/test_execution/checked_launch.h"

#include "loader/test_execution/recorder.h"

namespace gridtest::loader {

using llvm::Error;
using llvm::StringRef;

Outcome launch_with_checks(const Image &image, Session &session, const Grid &grid,
                           Listener &program, llvm::function_ref<Outcome(Listener &)> launch,
                           llvm::function_ref<Error(const Entry &)> on_failure) {
  struct Checks : Collector {
    using Collector::Collector;
    void on_finding(const Finding &finding) override { program->on_finding(finding); }
    Listener *program = nullptr;
  };
  struct Relay : Reporter {
    void entry_added(const Entry &entry) override {
      if (Error error = on_failure(entry))
        error_ = toString(std::move(error));
    }
    llvm::function_ref<Error(const Entry &)> on_failure;
  } relay;
  relay.on_failure = on_failure;
  Result result;
  Reporter *const reporters[] = {&relay};
  const Show show = [&](OutputStream stream, StringRef text) {
    return program.on_output(stream, text);
  };
  Recorder recorder(result, reporters, show);
  Checks checks(image, session, grid, recorder);
  checks.program = &program;

  Outcome outcome = launch(checks);
  const std::string error = toString(checks.finish());
  if (!error.empty() || !relay.error().empty())
    return {.ending = Ending::Broken, .detail = error.empty() ? relay.error() : error};
  if ((outcome.ending == Ending::TimedOut && checks.hurried()) ||
      (outcome.ending == Ending::Unfinished && checks.had_fatal_failure()))
    return {.ending = Ending::Exited, .status = k_status_failed};
  return outcome;
}

} // namespace gridtest::loader
