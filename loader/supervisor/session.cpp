#include "loader/supervisor/session.h"

#include "loader/supervisor/exchange.h"
#include "loader/support/error.h"
#include "loader/worker/program.h"

#include <thread>

namespace gridtest::loader {
namespace {

constexpr size_t k_launches_worth_a_nap = 12;
constexpr std::chrono::microseconds k_nap(200);

/// Sessions that agree on this can share a worker's device.
std::string purpose_of(const Image &image, const Options &options) {
  return encode(std::vector<std::string>{image.processor() + image.features(), options.driver,
                                         options.check, options.suppressions,
                                         std::to_string(static_cast<int>(image.format())),
                                         std::to_string(static_cast<int>(options.device)),
                                         std::to_string(options.device_index.value_or(UINT32_MAX)),
                                         options.schedule_seed ? "seeded" : ""});
}

std::vector<std::string> words_of(llvm::ArrayRef<uint64_t> numbers) {
  std::vector<std::string> words;
  words.reserve(numbers.size());
  for (const uint64_t number : numbers)
    words.push_back(bytes_of(number));
  return words;
}

} // namespace

Session::Session(const Image &image, const Options &options, WorkerProcess &worker)
    : image_(image), options_(options), worker_(worker),
      jit_{options.max_registers, options.grid.threads_per_block()} {}

Session::~Session() {
  cancel_submitted();
  if (options_.print_traffic && started_)
    print_note(llvm::Twine(launches_) + " launches, " + llvm::Twine(round_trips_) + " round trips");
}

llvm::Expected<Reply> Session::ask(const Request &request, Listener *listener) {
  cancel_submitted();
  ++round_trips_;
  return checked(exchange(worker_, request, {options_.setup_timeout_s, deadline_}, listener));
}

llvm::Error Session::start() {
  GRIDTEST_TRY(check_runnable(image_));
  if (!options_.coverage.folder.empty())
    GRIDTEST_TRY(counts_.prepare(image_));
  Request request{.kind = Request::Kind::Start,
                  .number = started_,
                  .options = options_,
                  .jit = jit_,
                  .compiled = compiled_};
  cancel_submitted();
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
  keep_compiled(*reply);
  if (!std::exchange(started_, true)) {
    fell_back_ = !reply->bytes.empty();
    if (fell_back_ && !silent_)
      print_note("running on the simulator, because " + reply->bytes);
  }
  return llvm::Error::success();
}

void Session::keep_compiled(Reply &reply) {
  if (!reply.compiled.processor.empty())
    compiled_ = std::move(reply.compiled);
}

bool Session::alive() const { return started_ && worker_.alive(); }

void Session::submit(const Launch &launch) {
  const bool is_ahead = !submitted_.empty();
  round_trips_ += is_ahead ? 0 : 1;
  submitted_.push_back(encode(launch));
  if (worker_.alive())
    worker_.channel().post(
        encode(Request{.kind = Request::Kind::Launch, .number = is_ahead, .launch = launch}));
}

void Session::cancel_submitted() {
  if (!std::exchange(submitted_, {}).empty())
    worker_.kill();
}

Outcome Session::launch(const Launch &launch, Listener &listener) {
  if (submitted_.empty())
    submit(launch);
  if (submitted_.front() != encode(launch)) {
    cancel_submitted();
    return {.ending = Ending::Broken, .detail = "another launch was submitted in its place"};
  }
  submitted_.pop_front();
  ++launches_;
  own_deadline_.reset();
  // A reply that has to wake this process costs the worker more than a small test does.
  if (submitted_.size() >= k_launches_worth_a_nap && worker_.alive() &&
      !worker_.channel().has_received()) {
    worker_.channel().send_what_fits();
    std::this_thread::sleep_for(k_nap);
  }
  Reply reply = follow(worker_, launch, {options_.setup_timeout_s, deadline_}, &listener);
  keep_compiled(reply);
  counts_.add(reply.counts);
  if (!reply.has_counts)
    counts_.note_lost_launch();
  if (!reply.is_quiet || !worker_.alive())
    submitted_.clear();
  if (reply.error.empty() || reply.outcome.ending == Ending::Unsupported)
    return std::move(reply.outcome);
  worker_.kill();
  return {.ending = Ending::Broken, .detail = reply.error};
}

void Session::limit_launch(double seconds) {
  own_deadline_ = own_deadline_.value_or(deadline_);
  deadline_ = std::min(*own_deadline_, now() + seconds);
}

void Session::lift_limit() { deadline_ = std::exchange(own_deadline_, {}).value_or(deadline_); }

/// Later releases of LLVM's libc leave constructors and destructors to the compiler's kernels.
Outcome Session::run_compilers_kernel(const std::string &which, double timeout_s,
                                      Listener &listener) {
  std::string kernel =
      (image_.vendor() == Vendor::Amd ? "amdgcn.device." : "nvptx$device$") + which;
  if (!image_.find_kernel(kernel))
    return {};
  return launch({.kernel = kernel, .timeout_s = timeout_s, .label = kernel}, listener);
}

Outcome Session::run_begin(double timeout_s, Listener &listener, Settings settings) {
  Outcome outcome = launch({.kernel = "_begin",
                            .arguments = words_of(main_arguments_),
                            .settings = std::move(settings),
                            .timeout_s = timeout_s,
                            .label = timeout_s > 0 ? "a constructor" : ""},
                           listener);
  if (outcome.ending != Ending::Completed || has_own_runtime(image_))
    return outcome;
  return run_compilers_kernel("init", timeout_s, listener);
}

Outcome Session::run_main(const Grid &grid, double timeout_s, Listener &listener) {
  Outcome outcome = launch({.kernel = "_start",
                            .grid = grid,
                            .arguments = words_of(main_arguments_),
                            .result_address = main_arguments_.at(3),
                            .result_size = sizeof(int),
                            .may_launch = true,
                            .timeout_s = timeout_s,
                            .label = timeout_s > 0 ? "main" : ""},
                           listener);
  if (outcome.ending == Ending::Completed)
    outcome.status = decode<int>(outcome.result);
  return outcome;
}

Outcome Session::run_end(int status, double timeout_s, Listener &listener, Settings settings) {
  Outcome outcome = launch({.kernel = "_end",
                            .arguments = {bytes_of(status)},
                            .settings = std::move(settings),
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

llvm::Expected<Totals> Session::read_counters(bool goes_on) {
  if (!device_.simulated)
    return Totals{};
  Reply reply;
  GRIDTEST_TRY(ask({.kind = Request::Kind::ReadCounters, .number = goes_on}).moveInto(reply));
  return decode<Totals>(reply.bytes);
}

} // namespace gridtest::loader
