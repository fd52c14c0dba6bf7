// The worker has two threads. The first reads requests and makes every driver call, and may block
// in one for as long as a kernel runs. The second serves the kernel's host calls and makes none.
// One mutex guards the server and the sending of events.
//
// Whichever thread learns that a launch has done damage sends the reply and ends the process at
// once: teardown can hang on such a device, and the death of a process frees it.
#include "loader/worker/worker.h"

#include "loader/rpc/server.h"
#include "loader/support/error.h"
#include "loader/worker/device_choice.h"
#include "loader/worker/program.h"
#include "loader/worker/wire.h"

#include "llvm/Demangle/Demangle.h"

#include <atomic>
#include <mutex>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

namespace gridtest::loader {
namespace {

std::atomic<bool> abandoned;

class Worker final : RpcSink {
public:
  Worker(Channel channel, const Image *inherited)
      : channel_(std::move(channel)), image_(inherited) {}

  void run() {
    std::jthread server([this](const std::stop_token &stop) { serve(stop); });
    while (!channel_.closed()) {
      std::optional<std::string> bytes = channel_.receive(3600);
      if (!bytes)
        continue;
      Reply reply;
      if (llvm::Error error = handle(decode<Request>(*bytes), reply))
        reply.error = llvm::toString(std::move(error));
      std::lock_guard lock(mutex_);
      send_reply(std::move(reply));
    }
  }

private:
  void post(Event event) { channel_.post(encode(std::move(event))); }

  void output(OutputStream stream, uint64_t thread, llvm::StringRef text, bool flush) override {
    post({flush ? Event::Kind::Flush : Event::Kind::Output, stream, thread, text.str()});
  }
  void message(llvm::StringRef bytes) override {
    post({.kind = Event::Kind::Message, .text = bytes.str()});
  }
  void commit() override {
    if (!channel_.flush())
      _exit(0);
  }

  void send_now(Event::Kind kind, llvm::StringRef text = "") {
    std::lock_guard lock(mutex_);
    post({.kind = kind, .text = text.str()});
    commit();
  }

  /// Polls hard just after a call, when the next step is near, and ever more lazily after that, so
  /// that a simulator has the cores.
  void serve(const std::stop_token &stop) {
    prctl(PR_SET_TIMERSLACK, 5000);
    for (double last_call = 0; !stop.stop_requested();) {
      double idle = 0;
      {
        std::lock_guard lock(mutex_);
        if (running_ && server_->poll())
          last_call = now();
        if (running_ && (server_->ending() || abandoned))
          end_launch({.ending = Ending::TimedOut});
        if (running_ && now() - launched_at_ > 1e-3)
          commit();
        idle = now() - std::max(last_call, launched_at_ - 4e-3);
      }
      // On a busy machine a yield would cost a whole time slice for each step of a call.
      if (idle > 10e-6)
        std::this_thread::sleep_for(
            std::chrono::duration<double>(std::clamp(idle / 16, 15e-6, 1e-3)));
    }
  }

  /// Passes on the simulator's findings. They can tell more than the driver's error does.
  void take_findings(Reply &reply) {
    const protocol::Simulator *simulator = chosen_.driver.simulator;
    if (!simulator)
      return;
    std::vector<Finding> findings;
    simulator->take_findings(
        [](void *to, const protocol::Finding *one) {
          static_cast<std::vector<Finding> *>(to)->push_back(
              {one->kind, one->line, one->file, one->text});
        },
        &findings);
    for (Finding &finding : findings) {
      if (finding.kind == protocol::FindingKind::Unsupported) {
        reply.outcome = {.ending = Ending::Unsupported,
                         .detail = finding.text,
                         .file = finding.file,
                         .line = finding.line};
        if (!reply.error.empty() && !llvm::StringRef(reply.error).contains(finding.text))
          reply.error += ": " + finding.text;
        continue;
      }
      if (finding.kind == protocol::FindingKind::Fault && reply.outcome.ending == Ending::Trapped)
        reply.outcome = {.ending = Ending::Faulted, .detail = "was stopped by the simulator"};
      if (finding.kind == protocol::FindingKind::Trap && !reply.outcome.file.empty())
        finding.text.erase(0, finding.text.find('\n') + 1); // The call stack is all that it adds.
      post({.kind = Event::Kind::Finding, .text = encode(std::move(finding))});
    }
  }

  void send_reply(Reply reply) {
    take_findings(reply);
    if (program_) {
      reply.outcome.stage = program_->stage();
      reply.outcome.seconds = ended_at_ - launched_at_;
    }
    post({.kind = Event::Kind::Reply, .text = encode(std::move(reply))});
    commit();
  }

  /// Called with the mutex held. Returns only if the worker can go on.
  void end_launch(Outcome outcome) {
    running_ = false;
    ended_at_ = now();
    server_->drain(outcome.ending == Ending::Completed);
    // A trap after `exit` or `abort` is only how the device stops.
    if (server_->ending())
      outcome = *server_->ending();
    if (outcome.ending == Ending::Completed || outcome.ending == Ending::Refused)
      return;
    if (outcome.ending == Ending::Trapped)
      program_->explain_trap(outcome);
    if (outcome.ending == Ending::TimedOut && chosen_.driver.simulator)
      chosen_.driver.simulator->sample_positions();
    send_reply({.outcome = std::move(outcome)});
    _exit(0);
  }

  llvm::Error start(Request &request, Reply &reply) {
    options_ = std::move(request.options);
    server_.reset();
    program_.reset();
    if (chosen_.device)
      GRIDTEST_TRY(chosen_.device->unload());
    if (!request.bytes.empty()) {
      GRIDTEST_TRY(Image::parse(options_.image, std::move(request.bytes)).moveInto(received_));
      image_ = &received_;
    }
    if (!chosen_.device)
      GRIDTEST_TRY(choose_device(
          *image_, options_, [&](llvm::StringRef note) { send_now(Event::Kind::Note, note); },
          chosen_));
    if (options_.schedule_seed)
      GRIDTEST_TRY(set_seed(*options_.schedule_seed));
    auto program = std::make_unique<Program>(*chosen_.device, *image_);
    GRIDTEST_TRY(program->load(options_, request.number, chosen_.info.simulated));
    program_ = std::move(program);
    services_.emplace(Services{*this, {program_->arena().first, program_->arena().second}, {}});
    services_->is_llvm_libc = !has_own_runtime(*image_);
    server_.emplace(program_->mailboxes(), program_->rpc_layout(), *services_);
    described_.clear();
    reply.numbers = program_->main_arguments();
    reply.devices = {chosen_.info};
    reply.bytes = chosen_.notice;
    return llvm::Error::success();
  }

  llvm::Error launch(Launch &launch, Outcome &outcome) {
    Device &device = *chosen_.device;
    if (launch.stack_bytes == 0)
      launch.stack_bytes = options_.stack_bytes;
    GRIDTEST_TRY(device.prepare(launch).moveInto(outcome.detail));
    if (options_.print_resource_usage && !std::exchange(described_[launch.kernel], true))
      send_now(Event::Kind::Note, llvm::demangle(launch.kernel) + ": " + device.resource_usage());
    if (outcome.detail.empty())
      GRIDTEST_TRY(program_->reset_for(launch.grid).moveInto(outcome.detail));
    if (!outcome.detail.empty()) {
      outcome.ending = Ending::Refused;
      launched_at_ = ended_at_.load();
      return llvm::Error::success();
    }
    if (launch.zero_size)
      GRIDTEST_TRY(device.zero(launch.zero_address, launch.zero_size));

    launched_at_ = now();
    running_ = true;
    {
      // Most launches are over so soon that this travels with their reply.
      std::lock_guard lock(mutex_);
      post({.kind = Event::Kind::Started});
    }
    outcome = device.run(launch);
    {
      std::lock_guard lock(mutex_);
      end_launch(outcome);
    }
    if (outcome.ending != Ending::Completed)
      return llvm::Error::success();
    bool has_finished = false;
    GRIDTEST_TRY(program_->has_finished(launch.grid).moveInto(has_finished));
    if (!has_finished)
      outcome = {.ending = Ending::Unfinished,
                 .detail = "did not finish: no thread got to its end"};
    if (!has_finished || launch.result_size == 0)
      return llvm::Error::success();
    outcome.result.resize(launch.result_size);
    return device.read(outcome.result.data(), launch.result_address, launch.result_size);
  }

  llvm::Error set_seed(uint64_t seed) {
    const char *why =
        chosen_.driver.simulator->configure("schedule-seed", std::to_string(seed).c_str());
    return why ? fail(why) : llvm::Error::success();
  }

  llvm::Error handle(Request request, Reply &reply) {
    Device *device = chosen_.device.get();
    uint64_t &result = reply.numbers.emplace_back();
    switch (request.kind) {
    case Request::Kind::Start: return start(request, reply);
    case Request::Kind::Launch: return launch(request.launch, reply.outcome);
    case Request::Kind::GlobalAddress:
      return device->global_address(request.bytes).moveInto(result);
    case Request::Kind::Allocate:
      GRIDTEST_TRY(device->allocate(request.size).moveInto(result));
      return device->zero(result, request.size);
    case Request::Kind::Write:
      return device->write(request.number, request.bytes.data(), request.bytes.size());
    case Request::Kind::Read:
      reply.bytes.resize(request.size);
      return device->read(reply.bytes.data(), request.number, request.size);
    case Request::Kind::MarkScope:
      chosen_.driver.simulator->mark_scope(request.number != 0);
      return llvm::Error::success();
    case Request::Kind::SetSeed: return set_seed(request.number);
    case Request::Kind::ReadCounters: {
      protocol::Counters counters{};
      chosen_.driver.simulator->read_counters(&counters);
      reply.bytes = encode(counters);
      return llvm::Error::success();
    }
    case Request::Kind::ListDevices:
      GRIDTEST_TRY(open_driver(static_cast<Vendor>(request.number), request.options, request.bytes)
                       .moveInto(chosen_.driver));
      reply.devices = chosen_.driver.driver->devices();
      return llvm::Error::success();
    }
    return fail("the worker got a request that it does not know");
  }

  Channel channel_;
  Image received_;
  const Image *image_;
  Options options_;
  ChosenDevice chosen_;
  std::unique_ptr<Program> program_;
  llvm::StringMap<bool> described_;

  std::mutex mutex_;
  std::optional<Services> services_;
  std::optional<RpcServer> server_; ///< The second thread touches it only while `running_`.
  std::atomic<bool> running_ = false;
  std::atomic<double> launched_at_ = 0, ended_at_ = 0;
};

} // namespace

void run_worker(Channel channel, const Image *inherited) {
  // A terminal sends SIGINT to both processes; the supervisor decides what follows.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  std::signal(k_abandon_signal, [](int) { abandoned = true; });
  Worker(std::move(channel), inherited).run();
  _exit(0);
}

} // namespace gridtest::loader
