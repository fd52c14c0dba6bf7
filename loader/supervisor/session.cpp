#include "loader/supervisor/session.h"

#include "loader/supervisor/exchange.h"
#include "loader/support/error.h"
#include "loader/worker/program.h"

namespace gridtest::loader {
namespace {

/// Sessions that agree on this can share a worker's device.
std::string purpose_of(const Image &image, const Options &options) {
  return encode(std::vector<std::string>{image.processor() + image.features(), options.driver,
                                         options.check,
                                         std::to_string(static_cast<int>(image.format())),
                                         std::to_string(static_cast<int>(options.device)),
                                         std::to_string(options.device_index.value_or(UINT32_MAX)),
                                         options.schedule_seed ? "seeded" : ""});
}

} // namespace

Session::Session(const Image &image, const Options &options, WorkerProcess &worker)
    : image_(image), options_(options), worker_(worker),
      largest_block_(options.grid.threads_per_block()) {}

llvm::Expected<Reply> Session::ask(const Request &request, Listener *listener) {
  return checked(exchange(worker_, request, {options_.setup_timeout_s, deadline_}, listener));
}

llvm::Error Session::start() {
  GRIDTEST_TRY(check_runnable(image_));
  Request request{.kind = Request::Kind::Start, .number = largest_block_, .options = options_};
  // A run stays where it began. Above all, it never leaves a GPU that a test has hung for the
  // simulator.
  if (started_ && options_.device == DeviceKind::Auto) {
    request.options.device = device_.simulated ? DeviceKind::Simulator : DeviceKind::Gpu;
    if (fell_back_)
      request.options.driver.clear();
  }
  std::string purpose = purpose_of(image_, options_);
  bool reused = worker_.alive() && worker_.purpose() == purpose;
  if (reused)
    request.bytes = image_.bytes();
  else
    GRIDTEST_TRY(worker_.spawn(&image_, purpose));

  llvm::Expected<Reply> reply = ask(request);
  if (!reply) {
    worker_.kill();
    if (!reused || interrupting_signal())
      return reply.takeError();
    // The fault may be what an earlier image left behind.
    llvm::consumeError(reply.takeError());
    return start();
  }
  device_ = reply->devices.at(0);
  main_arguments_ = reply->numbers;
  if (!std::exchange(started_, true)) {
    fell_back_ = !reply->bytes.empty();
    if (fell_back_ && !silent_)
      print_note("running on the simulator, because " + reply->bytes);
  }
  return llvm::Error::success();
}

bool Session::alive() const { return started_ && worker_.alive(); }

Outcome Session::launch(const Launch &launch, Listener &listener) {
  own_deadline_.reset();
  Reply reply = exchange(worker_, {.kind = Request::Kind::Launch, .launch = launch},
                         {options_.setup_timeout_s, deadline_}, &listener);
  if (reply.error.empty() || reply.outcome.ending == Ending::Unsupported)
    return std::move(reply.outcome);
  worker_.kill();
  return {.ending = Ending::Broken, .detail = reply.error};
}

void Session::limit_launch(double seconds) {
  own_deadline_ = own_deadline_.value_or(deadline_);
  deadline_ = std::min(*own_deadline_, now() + seconds);
}

/// Later releases of LLVM's libc leave constructors and destructors to the compiler's kernels.
Outcome Session::run_compilers_kernel(const std::string &which, double timeout_s,
                                      Listener &listener) {
  std::string kernel =
      (image_.vendor() == Vendor::Amd ? "amdgcn.device." : "nvptx$device$") + which;
  if (has_own_runtime(image_) || !image_.find_kernel(kernel))
    return {};
  return launch({.kernel = kernel, .timeout_s = timeout_s, .label = kernel}, listener);
}

Outcome Session::run_begin(double timeout_s, Listener &listener) {
  Outcome outcome = launch({.kernel = "_begin",
                            .arguments = main_arguments_,
                            .timeout_s = timeout_s,
                            .label = timeout_s > 0 ? "a constructor" : ""},
                           listener);
  if (outcome.ending != Ending::Completed || has_own_runtime(image_))
    return outcome;
  return run_compilers_kernel("init", timeout_s, listener);
}

Outcome Session::run_main(const Grid &grid, double timeout_s, Listener &listener) {
  uint64_t result = main_arguments_.at(3);
  Outcome outcome = launch({.kernel = "_start",
                            .grid = grid,
                            .arguments = main_arguments_,
                            .timeout_s = timeout_s,
                            .label = timeout_s > 0 ? "main" : "",
                            .zero_address = result,
                            .zero_size = sizeof(int),
                            .result_address = result,
                            .result_size = sizeof(int)},
                           listener);
  if (outcome.ending == Ending::Completed)
    outcome.status = decode<int>(outcome.result);
  return outcome;
}

Outcome Session::run_end(int status, double timeout_s, Listener &listener) {
  Outcome outcome = launch({.kernel = "_end",
                            .arguments = {static_cast<uint32_t>(status)},
                            .timeout_s = timeout_s,
                            .label = timeout_s > 0 ? "a destructor" : ""},
                           listener);
  if (outcome.ending != Ending::Completed || has_own_runtime(image_))
    return outcome;
  return run_compilers_kernel("fini", timeout_s, listener);
}

llvm::Expected<uint64_t> Session::global_address(llvm::StringRef name) {
  Reply reply;
  GRIDTEST_TRY(ask({.kind = Request::Kind::GlobalAddress, .bytes = name.str()}).moveInto(reply));
  return reply.numbers.at(0);
}

llvm::Expected<uint64_t> Session::allocate_zeroed(uint64_t size) {
  Reply reply;
  GRIDTEST_TRY(
      ask({.kind = Request::Kind::Allocate, .size = std::max<uint64_t>(size, 1)}).moveInto(reply));
  return reply.numbers.at(0);
}

llvm::Error Session::write(uint64_t address, llvm::StringRef bytes) {
  if (bytes.empty())
    return llvm::Error::success();
  return ask({.kind = Request::Kind::Write, .number = address, .bytes = bytes.str()}).takeError();
}

llvm::Expected<std::string> Session::read(uint64_t address, uint64_t size) {
  if (size > Image::k_max_bytes)
    return fail("a read of " + llvm::Twine(size) + " bytes from the device is over 1 GiB");
  Reply reply;
  if (size != 0)
    GRIDTEST_TRY(
        ask({.kind = Request::Kind::Read, .number = address, .size = size}).moveInto(reply));
  return std::move(reply.bytes);
}

llvm::Error Session::mark_scope(bool checked, Listener &listener) {
  if (!device_.simulated || options_.check.empty())
    return llvm::Error::success();
  return ask({.kind = Request::Kind::MarkScope, .number = checked}, &listener).takeError();
}

llvm::Error Session::set_schedule_seed(uint64_t seed) {
  if (!device_.simulated)
    return llvm::Error::success();
  options_.schedule_seed = seed; // A new worker goes on with it.
  return ask({.kind = Request::Kind::SetSeed, .number = seed}).takeError();
}

llvm::Expected<protocol::Counters> Session::read_counters() {
  if (!device_.simulated)
    return protocol::Counters{};
  Reply reply;
  GRIDTEST_TRY(ask({.kind = Request::Kind::ReadCounters}).moveInto(reply));
  return decode<protocol::Counters>(reply.bytes);
}

} // namespace gridtest::loader
