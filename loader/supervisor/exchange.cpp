#include "loader/supervisor/exchange.h"

#include "loader/supervisor/lines.h"
#include "loader/support/error.h"

#include <cmath>

namespace gridtest::loader {
namespace {

/// How long a worker gets to pass on the device's last words before it is killed.
constexpr double k_last_words_s = 2;
/// Bounds the delay when a signal comes just before a wait begins.
constexpr double k_longest_wait_s = 0.1;

double after(double seconds) { return seconds > 0 ? now() + seconds : INFINITY; }

/// Whether the supervisor's reason to give up stands, in place of what the worker then replied.
bool overrules(const Outcome &reason, const Outcome &reply) {
  if (reason.ending != Ending::TimedOut)
    return true;
  const bool was_abandoned = reply.ending == Ending::TimedOut || reply.ending == Ending::WorkerLost;
  // A launch that ended just as it was given up is still given up: the worker has been told.
  return was_abandoned || leaves_worker_sound(reply.ending);
}

/// A launch that was sent ahead may have run while the supervisor was held up by its reader. One
/// that made a host call may have been held up too, and is excused.
bool overran_unwatched(const Launch &launch, const Reply &reply) {
  return reply.outcome.ending == Ending::Completed && !reply.has_called && launch.timeout_s > 0 &&
         reply.outcome.seconds > launch.timeout_s;
}

class Exchange {
public:
  Exchange(WorkerProcess &worker, const Launch &launch, ExchangeLimits limits, Listener *listener)
      : worker_(worker), launch_(launch), limits_(limits), listener_(listener) {
    limits_.deadline = after(limits_.setup_s);
  }

  Reply follow() {
    while (!reply_) {
      double wait = std::min({limits_.deadline, next_note_, now() + k_longest_wait_s}) - now();
      if (std::optional<std::string> bytes = worker_.channel().receive(wait))
        handle(decode<Event>(*bytes));
      else if (worker_.channel().closed())
        lose("lost its worker, which " + worker_.reap());
      // A grid's lines come in bursts, which are written at once.
      if (!gathered_.empty() && worker_.channel().has_received())
        continue;
      print_gathered();
      if (!reply_)
        keep_time();
    }
    finish_lines();

    Outcome &outcome = reply_->outcome;
    if (verdict_ && overrules(*verdict_, outcome)) {
      verdict_->stage = outcome.stage;
      verdict_->inside = outcome.inside;
      outcome = *verdict_;
    }
    if (!verdict_ && overran_unwatched(launch_, *reply_)) {
      outcome.ending = Ending::TimedOut;
      outcome.detail = "timed out after " + seconds_text(launch_.timeout_s);
      outcome.stage = 0;
    }
    if (!outcome.inside.empty())
      outcome.detail += (outcome.file.empty() ? " in " : ", in ") + outcome.inside;
    if (outcome.seconds == 0 && started_at_ != 0)
      outcome.seconds = now() - started_at_;
    if (!leaves_worker_sound(outcome.ending))
      worker_.kill();
    return std::move(*reply_);
  }

private:
  void lose(std::string how) {
    // A signal to the whole process group takes the worker first.
    check_signal();
    reply_ = {.outcome = {.ending = Ending::WorkerLost, .detail = std::move(how)}};
  }

  /// The first reason stands.
  void give_up(Outcome verdict) {
    if (verdict_)
      return;
    verdict_ = std::move(verdict);
    worker_.abandon_launch();
    limits_.deadline = started_at_ != 0 ? now() + k_last_words_s : 0;
    next_note_ = INFINITY;
  }

  void check_signal() {
    if (int number = interrupting_signal())
      give_up({.ending = Ending::Interrupted,
               .status = number,
               .detail =
                   number == SIGINT ? "was interrupted by SIGINT" : "was interrupted by SIGTERM"});
  }

  void keep_time() {
    check_signal();
    double time = now();
    if (time < limits_.deadline) {
      if (time >= next_note_) {
        print_note(
            launch_.label + " is still running after " + seconds_text(note_after_) +
            (launch_.timeout_s > 0 ? "; its limit is " + seconds_text(launch_.timeout_s) : ""));
        next_note_ += note_after_;
        note_after_ *= 2;
      }
    } else if (verdict_) {
      lose("");
    } else if (started_at_ != 0) {
      double allowed = limits_.deadline - started_at_ - excused_;
      give_up({.ending = Ending::TimedOut, .detail = "timed out after " + seconds_text(allowed)});
    } else {
      lose("lost its worker, which was stuck in the driver for " + seconds_text(limits_.setup_s) +
           " (--setup-timeout)");
    }
  }

  void gather(OutputStream stream, llvm::StringRef text) {
    if (stream != gathered_stream_)
      print_gathered();
    gathered_stream_ = stream;
    gathered_ += text;
  }

  void finish_lines() {
    lines_.finish([&](OutputStream stream, llvm::StringRef text) { gather(stream, text); });
    print_gathered();
  }

  void print_gathered() {
    const std::string text = std::exchange(gathered_, {});
    if (text.empty() || !listener_ || cannot_print_)
      return;
    double start = now();
    if (llvm::Error error = listener_->on_output(gathered_stream_, text)) {
      cannot_print_ = true;
      give_up({.ending = Ending::Broken, .detail = llvm::toString(std::move(error))});
    }
    // A reader that stalls, such as a pager, stalls the kernel too, through no fault of its own.
    if (double stalled = now() - start; stalled > k_longest_wait_s) {
      limits_.deadline += stalled;
      excused_ += stalled;
    }
  }

  void handle(const Event &event) {
    if (event.kind != Event::Kind::Output)
      print_gathered();
    switch (event.kind) {
    case Event::Kind::Reply: reply_ = decode<Reply>(event.text); break;
    case Event::Kind::Note:
      if (!event.text.empty())
        print_note(event.text);
      if (!verdict_)
        limits_.deadline = after(limits_.setup_s);
      break;
    case Event::Kind::Started:
      if (verdict_)
        break;
      started_at_ = now();
      limits_.deadline = launch_.timeout_s > 0 ? started_at_ + launch_.timeout_s : INFINITY;
      note_after_ = launch_.timeout_s > 0 ? std::min(10.0, launch_.timeout_s / 2) : 10;
      next_note_ = launch_.label.empty() ? INFINITY : started_at_ + note_after_;
      break;
    case Event::Kind::Output:
    case Event::Kind::Flush:
      lines_.add(event.stream, event.thread, event.text, event.kind == Event::Kind::Flush,
                 [&](OutputStream stream, llvm::StringRef text) { gather(stream, text); });
      break;
    case Event::Kind::Message:
      if (listener_)
        listener_->on_message(event.text);
      break;
    case Event::Kind::Finding:
      if (listener_)
        listener_->on_finding(decode<Finding>(event.text));
      break;
    case Event::Kind::InnerStarted:
    case Event::Kind::InnerEnded:
      // The threads of the two launches have the same numbers.
      finish_lines();
      if (listener_ && event.kind == Event::Kind::InnerStarted)
        listener_->on_inner_started(decode<InnerLaunch>(event.text));
      else if (listener_)
        listener_->on_inner_ended();
      break;
    }
  }

  WorkerProcess &worker_;
  const Launch &launch_;
  ExchangeLimits limits_;
  Listener *listener_;
  LineAssembler lines_;
  std::string gathered_;
  OutputStream gathered_stream_ = OutputStream::Out;
  double started_at_ = 0, excused_ = 0, note_after_ = 0, next_note_ = INFINITY;
  bool cannot_print_ = false;
  std::optional<Outcome> verdict_; ///< Why the supervisor has given the request up.
  std::optional<Reply> reply_;
};

} // namespace

Reply follow(WorkerProcess &worker, const Launch &launch, ExchangeLimits limits,
             Listener *listener) {
  if (!worker.alive())
    return {.outcome = {.ending = Ending::WorkerLost, .detail = "has no worker"}};
  return Exchange(worker, launch, limits, listener).follow();
}

Reply exchange(WorkerProcess &worker, const Request &request, ExchangeLimits limits,
               Listener *listener) {
  if (worker.alive())
    worker.channel().post(encode(request));
  return follow(worker, request.launch, limits, listener);
}

llvm::Expected<Reply> checked(Reply reply) {
  if (!reply.error.empty())
    return fail(reply.error);
  if (reply.outcome.ending == Ending::Broken || reply.outcome.ending == Ending::Unsupported)
    return fail(reply.outcome.detail);
  if (reply.outcome.ending != Ending::Completed)
    return fail("the run " + reply.outcome.detail);
  return reply;
}

} // namespace gridtest::loader
