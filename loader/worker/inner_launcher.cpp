#include "loader/worker/inner_launcher.h"

#include "loader/support/io.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

namespace gridtest::loader {
namespace {

using llvm::StringRef;

/// An empty kernel that has not ended by then is taken to be waiting for the outer one.
constexpr double k_overlap_patience_s = 3;

constexpr char k_no_overlap[] =
    "the device does not run a second kernel while the first waits for it. Is a profiler or a "
    "debugger running kernels one at a time?";

std::string for_the_user(StringRef symbol) {
  // A local kernel's name has a suffix that makes it unique.
  for (const char *suffix : {"__intern__", ".intern.", "_$_"})
    symbol = symbol.split(suffix).first;
  const std::string whole = llvm::demangle(symbol);
  StringRef name = whole;
  name.consume_front("void ");
  return name.starts_with("gridtest::internal::") ? "the callable" : "the kernel " + name.str();
}

Launch clearing(uint64_t slots, uint64_t stack_bytes) {
  constexpr uint32_t k_block = 256;
  const auto blocks = static_cast<uint32_t>(std::min<uint64_t>(slots / k_block + 1, 1024));
  return {.kernel = protocol::k_clear_slots_kernel,
          .grid = {.blocks = {blocks, 1, 1}, .threads = {k_block, 1, 1}},
          .arguments = {bytes_of(slots)},
          .stack_bytes = stack_bytes};
}

} // namespace

InnerLauncher::InnerLauncher(Program &program, uint64_t stack_bytes, std::mutex &mutex,
                             Callbacks callbacks)
    : program_(program), stack_bytes_(stack_bytes), mutex_(mutex),
      callbacks_(std::move(callbacks)) {}

InnerLauncher::~InnerLauncher() {
  if (!thread_.joinable())
    return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::vector<std::string> InnerLauncher::kernels() const {
  std::vector<std::string> names;
  names.reserve(launchable_.size());
  for (const Launchable &kernel : launchable_)
    names.push_back(kernel.name);
  return names;
}

llvm::Error InnerLauncher::set_up() {
  const Image &image = program_.image();
  const std::string table = image.constant(protocol::k_launchable_names_symbol);
  if (table.empty())
    return llvm::Error::success();
  if (!table.starts_with(protocol::k_launchable_version))
    return fail(image.path() + " was built by a later Gridtest; use that release's loader");
  for (const StringRef entry : llvm::split(StringRef(table).drop_front(), '\0'))
    if (!entry.empty())
      launchable_.push_back(
          {entry.drop_front().str(), protocol::SlotUse{entry.front()} != protocol::SlotUse::Never});
  if (llvm::any_of(launchable_, std::mem_fn(&Launchable::uses_slots)))
    GRIDTEST_TRY(program_.state().reserve_slots(protocol::k_max_inner_threads_with_slots));
  std::vector<std::string> names = kernels();
  names.emplace_back(protocol::k_clear_slots_kernel);
  GRIDTEST_TRY(program_.device().prepare_inner(names));
  thread_ = std::thread([this] { work(); });
  return llvm::Error::success();
}

bool InnerLauncher::read_request(StringRef request, protocol::InnerLaunchHead &head) {
  if (!take_value(request, head) || head.kernel >= launchable_.size() ||
      head.file_size > std::min<size_t>(request.size(), protocol::k_max_launch_file_bytes))
    return false;
  const std::string &name = launchable_[head.kernel].name;
  current_ = {.asked = {.kernel = for_the_user(name),
                        .file = request.take_front(head.file_size).str(),
                        .line = head.line},
              .launch = {.kernel = name}};
  request = request.drop_front(head.file_size);
  if (head.argument_count > protocol::k_max_argument_bytes)
    return false;
  for (uint32_t index = 0; index < head.argument_count; ++index) {
    uint16_t size = 0;
    if (!take_value(request, size) || size > request.size())
      return false;
    current_.launch.arguments.push_back(request.take_front(size).str());
    request = request.drop_front(size);
  }
  return request.empty();
}

std::string InnerLauncher::refusal(const protocol::InnerLaunchHead &head, const Launch &outer) {
  if (!outer.may_launch)
    return "only a test, a fixture, a set-up or main can launch kernels, and this is none of them";
  if (const StringRef blocking = getenv("CUDA_LAUNCH_BLOCKING");
      blocking.starts_with("1") && program_.image().vendor() == Vendor::Nvidia)
    return "CUDA_LAUNCH_BLOCKING is set, so a second kernel cannot run while the first waits for "
           "it; unset it";
  if (overlap_ == Overlap::Fails)
    return k_no_overlap;
  if (program_.rpc_layout().ports == 1)
    return "the waiting thread would hold the only port for host calls; raise --rpc-ports";

  Launch &launch = current_.launch;
  for (auto [what, sizes, extent] : {std::tuple{"blocks", head.blocks, &launch.grid.blocks},
                                     {"threads", head.threads, &launch.grid.threads}}) {
    for (size_t axis = 0; axis < extent->size(); ++axis) {
      if (sizes[axis] < 1 || sizes[axis] > UINT32_MAX)
        return std::string(".") + what + " has a size of " + std::to_string(sizes[axis]);
      (*extent)[axis] = sizes[axis];
    }
  }
  if (head.shared_bytes < 0 || head.shared_bytes > UINT32_MAX)
    return ".shared_bytes is " + std::to_string(head.shared_bytes);
  launch.shared_bytes = head.shared_bytes;
  launch.stack_bytes = outer.stack_bytes;
  if (launchable_[head.kernel].uses_slots &&
      launch.grid.thread_count() > protocol::k_max_inner_threads_with_slots)
    return "a kernel that may use checks, the heap or errno is limited to " +
           std::to_string(protocol::k_max_inner_threads_with_slots) +
           " threads, and this grid has " + std::to_string(launch.grid.thread_count());
  return "";
}

void InnerLauncher::refuse(const std::string &why) {
  result_ = "Cannot launch " + current_.asked.kernel + ": " + why + (why.ends_with('?') ? "" : ".");
}

bool InnerLauncher::begin(StringRef request, const Launch &outer) {
  protocol::InnerLaunchHead head{};
  if (std::exchange(is_asked_, true) || outer.grid.thread_count() != 1 ||
      !read_request(request, head))
    return false;
  if (const std::string why = refusal(head, outer); !why.empty()) {
    refuse(why);
    return true;
  }
  current_.asked.grid = current_.launch.grid;
  current_.slots_to_clear =
      launchable_[head.kernel].uses_slots ? current_.launch.grid.thread_count() : 0;
  has_job_ = true;
  changed_.notify_one();
  return true;
}

std::optional<std::string> InnerLauncher::take_result() {
  if (overlap_ == Overlap::Trying && now() - tried_at_ > k_overlap_patience_s) {
    overlap_ = Overlap::Fails;
    refuse(k_no_overlap);
  }
  is_asked_ &= !result_;
  return std::exchange(result_, std::nullopt);
}

void InnerLauncher::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return has_job_ || is_stopping_; });
    if (!std::exchange(has_job_, false))
      return;
    run_job(lock);
  }
}

void InnerLauncher::run_job(std::unique_lock<std::mutex> &lock) {
  const auto run = [&](const Launch &launch) {
    lock.unlock();
    Outcome outcome = program_.device().run(Queue::Inner, launch);
    lock.lock();
    return outcome;
  };
  Outcome outcome;
  if (overlap_ == Overlap::Untried) {
    overlap_ = Overlap::Trying;
    tried_at_ = now();
    outcome = run(clearing(0, stack_bytes_));
    if (overlap_ == Overlap::Fails) // The request has been answered, long ago.
      return;
    overlap_ = Overlap::Works;
  }
  is_running_ = true;
  callbacks_.started(current_.asked);
  if (program_.state().begin_inner(current_.slots_to_clear) && outcome.ending == Ending::Completed)
    outcome = run(clearing(current_.slots_to_clear, stack_bytes_));
  if (outcome.ending == Ending::Completed)
    outcome = run(current_.launch);
  callbacks_.ended(outcome);
  is_running_ = false;
  result_ = "";
  if (outcome.ending == Ending::Refused)
    refuse(outcome.detail);
  callbacks_.has_result();
}

} // namespace gridtest::loader
