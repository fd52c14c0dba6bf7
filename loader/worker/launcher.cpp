#include "loader/worker/launcher.h"

#include "llvm/Demangle/Demangle.h"

#include <sys/prctl.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

/// An interrupt and two threads lie between AMD's hardware and the runtime's callback.
constexpr double k_amd_fault_delay_s = 0.002;

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

} // namespace

Launcher::Launcher(Channel to_supervisor, const std::atomic<bool> &abandoned)
    : channel_(std::move(to_supervisor)), abandoned_(abandoned),
      server_thread_([this](const std::stop_token &stop) { serve(stop); }) {}

void Launcher::detach() {
  inner_.reset();
  const std::lock_guard lock(mutex_);
  server_.reset();
  program_ = nullptr;
  compiled_ = {};
}

void Launcher::watch(const OpenDriver &driver) {
  const std::lock_guard lock(mutex_);
  driver_ = driver.driver.get();
  simulator_ = driver.simulator;
}

llvm::Error Launcher::attach(Program &program, const Options &options, bool simulated) {
  {
    const std::lock_guard lock(mutex_);
    program_ = &program;
    options_ = options;
    const bool is_amd_gpu = program.image().vendor() == Vendor::Amd && !simulated;
    fault_delay_s_ = options.fault_delay_s.value_or(is_amd_gpu ? k_amd_fault_delay_s : 0);
    services_.emplace(Services{*this, {program.arena().first, program.arena().second}, {}});
    services_->is_llvm_libc = !has_own_runtime(program.image());
    server_.emplace(program.mailboxes(), program.rpc_layout(), *services_);
    inner_.emplace(program, options.stack_bytes, mutex_, inner_callbacks());
  }
  described_.clear();
  GRIDTEST_TRY(
      counters_.set_up(program.device(), program.image(), !options.coverage.folder.empty()));
  GRIDTEST_TRY(inner_->set_up());
  for (const std::string &kernel : inner_->kernels())
    GRIDTEST_TRY(describe(kernel));
  return llvm::Error::success();
}

void Launcher::bequeath(Compiled compiled) {
  const std::lock_guard lock(mutex_);
  compiled_ = std::move(compiled);
}

InnerLauncher::Callbacks Launcher::inner_callbacks() {
  return {.started =
              [this](const InnerLaunch &launch) {
                has_inner_launch_ = true;
                messages_before_inner_ = messages_;
                post({.kind = Event::Kind::InnerStarted, .text = encode(launch)});
              },
          .ended =
              [this](const Outcome &outcome) {
                if (!leaves_worker_sound(outcome.ending))
                  end_launch(outcome);
                poll(); // A thread's last step needs no answer, so it may still be waiting.
                if (server_->ending())
                  end_launch(outcome);
                program_->state().end_inner(messages_ != messages_before_inner_);
                post({.kind = Event::Kind::InnerEnded});
              },
          .has_result = [this] { poll(); }};
}

void Launcher::post(Event event) { channel_.post(encode(std::move(event))); }

void Launcher::output(OutputStream stream, uint64_t thread, llvm::StringRef text, bool flush) {
  post({flush ? Event::Kind::Flush : Event::Kind::Output, stream, thread, text.str()});
}

void Launcher::message(llvm::StringRef bytes) {
  ++messages_;
  post({.kind = Event::Kind::Message, .text = bytes.str()});
}

void Launcher::commit() {
  if (!channel_.flush())
    _exit(0);
}

bool Launcher::begin_launch(llvm::StringRef request) { return inner_->begin(request, launch_); }

std::optional<std::string> Launcher::take_launch_result() { return inner_->take_result(); }

void Launcher::note(llvm::StringRef text) {
  const std::lock_guard lock(mutex_);
  post({.kind = Event::Kind::Note, .text = text.str()});
  commit();
}

void Launcher::reply(Reply reply) {
  const std::lock_guard lock(mutex_);
  is_unanswered_ = false;
  await_held();
  post_findings(take_findings(), reply);
  post({.kind = Event::Kind::Reply, .text = encode(std::move(reply))});
  commit();
}

/// Most launches are over so soon that this travels with their reply.
void Launcher::announce() {
  if (held_.empty() && is_unanswered_ && !std::exchange(is_announced_, true))
    post({.kind = Event::Kind::Started});
}

void Launcher::poll() {
  if (server_->poll()) {
    has_called_ = true;
    last_call_ = now();
  }
}

/// Polls hard just after a call, when the next step is near, and ever more lazily after that, so
/// that a simulator has the cores.
void Launcher::serve(const std::stop_token &stop) {
  prctl(PR_SET_TIMERSLACK, 5000);
  while (!stop.stop_requested()) {
    double idle = 0;
    {
      const std::lock_guard lock(mutex_);
      release_held();
      if (is_running_ && held_.empty()) {
        poll();
        if (server_->ending() || abandoned_)
          end_launch({.ending = Ending::TimedOut});
        if (now() - launched_at_ > 1e-3)
          commit();
      }
      idle = now() - std::max(last_call_, launched_at_ - 4e-3);
    }
    // On a busy machine a yield would cost a whole time slice for each step of a call.
    if (idle > 10e-6)
      sleep_for(std::clamp(idle / 16, 15e-6, 1e-3));
  }
}

/// The first thread may be stuck for good in a copy that the fault has stopped.
void Launcher::release_held() {
  const double time = now();
  if (std::optional<Outcome> fault = driver_ ? driver_->stray_access() : std::nullopt) {
    const size_t suspects = held_.size() + (is_unanswered_ ? 1 : 0);
    if (is_running_ && suspects == 1)
      server_->drain(false);
    if (suspects == 0)
      fault->detail = "was stopped, because an earlier kernel " + fault->detail +
                      " and the driver said so only now; raise --fault-delay to learn which";
    if (suspects > 1) {
      fault->ending = Ending::Doubtful;
      fault->status = static_cast<int>(suspects);
    }
    end_worker(std::move(*fault));
  }
  if (held_.empty() || held_.front().until > time)
    return;
  for (; !held_.empty() && held_.front().until <= time; held_.pop_front())
    post({.kind = Event::Kind::Reply, .text = encode(std::move(held_.front().reply))});
  announce();
  commit();
}

void Launcher::await_held() {
  for (release_held(); !held_.empty(); release_held())
    sleep_for(std::clamp(held_.front().until - now(), 0.0, 1e-3));
}

std::vector<Finding> Launcher::take_findings() {
  std::vector<Finding> findings;
  if (simulator_)
    simulator_->take_findings(
        [](void *to, const protocol::Finding *one) {
          static_cast<std::vector<Finding> *>(to)->push_back(
              {one->kind, one->line, one->file, one->text});
        },
        &findings);
  return findings;
}

/// A simulator's findings can tell more than the driver's error does.
void Launcher::post_findings(std::vector<Finding> findings, Reply &reply) {
  Outcome &outcome = reply.outcome;
  for (Finding &finding : findings) {
    if (finding.kind == protocol::FindingKind::Unsupported) {
      outcome = {.ending = Ending::Unsupported,
                 .detail = finding.text,
                 .file = finding.file,
                 .line = finding.line};
      if (!reply.error.empty() && !llvm::StringRef(reply.error).contains(finding.text))
        reply.error += ": " + finding.text;
      continue;
    }
    if (finding.kind == protocol::FindingKind::Fault && outcome.ending == Ending::Trapped)
      outcome = {.ending = Ending::Faulted, .detail = "was stopped by the simulator"};
    if (finding.kind == protocol::FindingKind::Trap && !outcome.file.empty())
      finding.text.erase(0, finding.text.find('\n') + 1); // The call stack is all that it adds.
    post({.kind = Event::Kind::Finding, .text = encode(std::move(finding))});
  }
}

void Launcher::end_worker(Outcome outcome) {
  Reply reply{.compiled = std::move(compiled_), .outcome = std::move(outcome)};
  post_findings(take_findings(), reply);
  if (program_ && is_unanswered_) {
    reply.has_counts = counters_.salvage(simulator_);
    reply.counts = counters_.take_changes();
    reply.outcome.stage = program_->state().stage();
    reply.outcome.seconds = now() - launched_at_;
    if (const InnerLaunch *inner = inner_->running())
      reply.outcome.inside = inner->description();
  }
  post({.kind = Event::Kind::Reply, .text = encode(std::move(reply))});
  commit();
  _exit(0);
}

/// Returns only if the worker can go on.
void Launcher::end_launch(Outcome outcome) {
  const bool is_sound = leaves_worker_sound(outcome.ending);
  if (!is_sound || (!held_.empty() && server_->is_wanted()))
    await_held();
  has_called_ |= server_->drain(outcome.ending == Ending::Completed && !inner_->running());
  is_running_ = false;
  // A trap after `exit` or `abort` is only how the device stops.
  if (server_->ending())
    outcome = *server_->ending();
  if (leaves_worker_sound(outcome.ending))
    return;
  if (outcome.ending == Ending::Trapped)
    program_->state().explain_trap(outcome);
  if (outcome.ending == Ending::TimedOut && simulator_)
    simulator_->sample_positions();
  end_worker(std::move(outcome));
}

llvm::Error Launcher::describe(const std::string &kernel) {
  if (!options_.print_resource_usage || std::exchange(described_[kernel], true))
    return llvm::Error::success();
  std::string usage;
  GRIDTEST_TRY(program_->device().resource_usage(kernel).moveInto(usage));
  note(llvm::demangle(kernel) + ": " + usage);
  return llvm::Error::success();
}

/// Returns why the launch cannot run, or an empty text.
llvm::Expected<std::string> Launcher::prepare() {
  if (launch_.stack_bytes == 0)
    launch_.stack_bytes = options_.stack_bytes;
  if (simulator_ && launch_.schedule_seed)
    if (const char *why =
            simulator_->configure("schedule-seed", std::to_string(*launch_.schedule_seed).c_str()))
      return fail(why);
  if (simulator_ && launch_.opens_scope)
    simulator_->mark_scope(true);
  std::string refusal;
  GRIDTEST_TRY(program_->device().prepare(launch_).moveInto(refusal));
  GRIDTEST_TRY(describe(launch_.kernel));
  return refusal.empty() ? program_->state().begin(launch_) : refusal;
}

llvm::Expected<bool> Launcher::run(Launch launch) {
  Device &device = program_->device();
  Reply reply;
  Outcome &outcome = reply.outcome;
  launch_ = std::move(launch);
  GRIDTEST_TRY(prepare().moveInto(outcome.detail));
  std::unique_lock lock(mutex_);
  has_called_ = has_inner_launch_ = is_announced_ = false;
  messages_ = 0;
  if (!outcome.detail.empty()) {
    outcome.ending = Ending::Refused;
  } else {
    is_running_ = is_unanswered_ = true;
    announce();
    launched_at_ = now();
    lock.unlock();
    outcome = device.run(Queue::Outer, launch_);
    outcome.seconds = now() - launched_at_;
    lock.lock();
    end_launch(outcome);
  }
  lock.unlock();

  bool has_finished = true;
  if (outcome.ending == Ending::Completed)
    GRIDTEST_TRY(program_->state().has_finished(launch_.grid).moveInto(has_finished));
  if (!has_finished) {
    outcome.ending = Ending::Unfinished;
    outcome.detail = "did not finish: no thread got to its end";
  }
  if (outcome.ending == Ending::Completed && launch_.result_size != 0) {
    outcome.result.resize(launch_.result_size);
    GRIDTEST_TRY(device.read(outcome.result.data(), launch_.result_address, launch_.result_size));
  }
  if (simulator_ && launch_.closes_scope)
    simulator_->mark_scope(false);
  GRIDTEST_TRY(counters_.read(device));

  lock.lock();
  reply.counts = counters_.take_changes();
  reply.has_counts = true;
  program_->state().end(messages_ != 0 || has_inner_launch_);
  outcome.stage = program_->state().stage();
  release_held(); // A fault's findings must not be taken without it.
  std::vector<Finding> findings = take_findings();
  reply.is_quiet = outcome.ending == Ending::Completed && messages_ == 0 && findings.empty();
  reply.has_called = has_called_;
  const bool is_quiet = reply.is_quiet;
  if (!is_quiet)
    await_held();
  post_findings(std::move(findings), reply);
  is_unanswered_ = false;
  held_.push_back({fault_delay_s_ == 0 ? 0 : now() + fault_delay_s_, std::move(reply)});
  if (has_called_ || !is_quiet)
    await_held();
  else
    release_held();
  return is_quiet;
}

} // namespace gridtest::loader
