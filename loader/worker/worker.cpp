// Reads the supervisor's requests. This thread makes every driver call but those of inner launches,
// and may block in one for as long as a kernel runs.
#include "loader/worker/worker.h"

#include "loader/worker/launcher.h"

#include <fcntl.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

std::atomic<bool> abandoned;

class Worker {
public:
  Worker(Channel channel, const Image *inherited)
      : channel_(std::move(channel)), image_(inherited),
        launcher_(Channel(Descriptor(fcntl(channel_.descriptor(), F_DUPFD_CLOEXEC, 0))),
                  abandoned) {}

  void run() {
    while (!channel_.closed()) {
      std::optional<std::string> bytes = channel_.receive(3600);
      if (!bytes)
        continue;
      auto request = decode<Request>(*bytes);
      if (request.kind == Request::Kind::Launch) {
        launch(std::move(request.launch), request.number != 0);
        continue;
      }
      Reply reply;
      reply.error = llvm::toString(handle(std::move(request), reply));
      launcher_.reply(std::move(reply));
    }
    launcher_.detach();
  }

private:
  void launch(Launch launch, bool is_ahead) {
    if (is_ahead && !was_quiet_)
      return;
    was_quiet_ = false;
    if (llvm::Error error = launcher_.run(std::move(launch)).moveInto(was_quiet_))
      launcher_.reply({.error = llvm::toString(std::move(error))});
  }

  llvm::Error start(Request &request, Reply &reply) {
    const Options &options = request.options;
    launcher_.detach();
    program_.reset();
    if (chosen_.device)
      GRIDTEST_TRY(chosen_.device->unload());
    if (!request.bytes.empty()) {
      GRIDTEST_TRY(Image::parse(options.image, std::move(request.bytes)).moveInto(received_));
      image_ = &received_;
    }
    Compiled &compiled = request.compiled;
    const std::string compiled_for = compiled.processor;
    llvm::Error error = take_device(
        *image_, options, request.jit, [&](llvm::StringRef note) { launcher_.note(note); }, chosen_,
        compiled);
    launcher_.watch(chosen_.driver);
    GRIDTEST_TRY(std::move(error));
    if (options.schedule_seed)
      if (const char *why = chosen_.driver.simulator->configure(
              "schedule-seed", std::to_string(*options.schedule_seed).c_str()))
        return fail(why);
    GRIDTEST_TRY(chosen_.device->load(*image_, request.jit, compiled.bytes));
    program_.emplace(*chosen_.device, *image_);
    GRIDTEST_TRY(program_->set_up(options, chosen_.info.simulated));
    GRIDTEST_TRY(launcher_.attach(*program_, options, chosen_.info.simulated));
    reply.numbers = program_->main_arguments();
    reply.devices = {chosen_.info};
    reply.bytes = chosen_.notice;
    if (compiled.processor == compiled_for)
      return llvm::Error::success();
    // A worker that was lost has left nothing, and the next may go the same way.
    if (request.number != 0)
      reply.compiled = std::move(compiled);
    else
      launcher_.bequeath(std::move(compiled));
    return llvm::Error::success();
  }

  llvm::Error handle(Request request, Reply &reply) {
    Device *device = chosen_.device.get();
    uint64_t &result = reply.numbers.emplace_back();
    switch (request.kind) {
    case Request::Kind::Start: return start(request, reply);
    case Request::Kind::Launch: break;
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
    case Request::Kind::ReadCounters: {
      Totals totals;
      chosen_.driver.simulator->read_counters(&totals.all, &totals.inner);
      chosen_.driver.simulator->configure("traffic", request.number != 0 ? "on" : "");
      reply.bytes = encode(totals);
      return llvm::Error::success();
    }
    case Request::Kind::ListDevices:
      if (llvm::Error error =
              open_driver(static_cast<Vendor>(request.number), request.options, request.bytes)
                  .moveInto(chosen_.driver)) {
        result = error.isA<NoDriver>() ? 1 : 0;
        return error;
      }
      launcher_.watch(chosen_.driver);
      reply.devices = chosen_.driver.driver->devices();
      return llvm::Error::success();
    }
    return fail("the worker got a request that it does not know");
  }

  Channel channel_;
  Image received_;
  const Image *image_;
  ChosenDevice chosen_;
  std::optional<Program> program_;
  Launcher launcher_;
  bool was_quiet_ = false;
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
