#include "loader/worker/launch_state.h"

#include "gridtest/protocol/test_messages.h"

#include "llvm/Support/Endian.h"

namespace gridtest::loader {
namespace {

/// Empty if the image does not say.
std::string undefined_file(const Image &image, unsigned number) {
  const std::string table = image.constant(protocol::k_undefined_files_symbol);
  if (number == 0 || !table.starts_with(protocol::k_undefined_files_version))
    return "";
  llvm::StringRef rest = llvm::StringRef(table).drop_front();
  while (--number != 0)
    rest = rest.split('\0').second;
  return rest.split('\0').first.str();
}

} // namespace

uint32_t runtime_version(const Image &image) {
  if (!image.find_global(protocol::k_runtime_version_symbol))
    return 0;
  const std::string bytes = image.constant(protocol::k_runtime_version_symbol);
  return bytes.size() == 4 ? llvm::support::endian::read32le(bytes.data()) : UINT32_MAX;
}

/// Points a global at a block of host memory, if the image has that global.
llvm::Error LaunchState::share(llvm::StringRef pointer, size_t size, SharedBlock &block) {
  if (!image_.find_global(pointer))
    return llvm::Error::success();
  GRIDTEST_TRY(device_.allocate_shared(size).moveInto(block));
  return globals_.set(pointer, bytes_of(block.device));
}

llvm::Error LaunchState::set_up() {
  has_ids_ = runtime_version(image_) >= 2;
  GRIDTEST_TRY(share(protocol::k_stage_word_symbol, sizeof(uint64_t), stage_word_));
  GRIDTEST_TRY(share(protocol::k_launch_end_symbol, sizeof(protocol::LaunchEnd), launch_end_));
  if (!launch_end())
    return llvm::Error::success();
  return device_.global_address(protocol::k_another_finished_symbol).moveInto(another_finished_);
}

llvm::Error LaunchState::reserve_slots(uint64_t count) {
  if (count <= slot_count_)
    return llvm::Error::success();
  // Doubling keeps the blocks that are left behind smaller in sum than the last.
  count = std::max(count, 2 * slot_count_);
  GRIDTEST_TRY(device_.allocate(count * sizeof(protocol::ThreadSlot)).moveInto(slots_));
  slot_count_ = count;
  clean_slots_ = 0;
  return globals_.set(protocol::k_thread_slots_symbol, bytes_of(slots_));
}

llvm::Expected<std::string> LaunchState::begin(Launch &launch) {
  const uint64_t threads = launch.grid.thread_count();
  if (stage_word_.host)
    __atomic_store_n(static_cast<uint64_t *>(stage_word_.host), 0, __ATOMIC_RELAXED);
  if (launch_end())
    *launch_end() = {};

  id_ = protocol::k_no_launch_id;
  if (has_ids_ && launch.arguments.empty() &&
      launch.kernel.starts_with(protocol::k_own_kernel_prefix)) {
    id_ = last_id_ = std::max(last_id_ + 1, protocol::k_no_launch_id + 1);
    launch.arguments = {bytes_of(id_)};
  } else if (launch_end() && threads > 1) {
    GRIDTEST_TRY(device_.zero(another_finished_, sizeof(uint32_t)));
  }

  for (const Setting &setting : launch.settings)
    GRIDTEST_TRY(globals_.set(setting.global, setting.bytes));
  if (launch.result_size != 0)
    GRIDTEST_TRY(device_.zero(launch.result_address, launch.result_size));

  if (!image_.find_global(protocol::k_thread_slots_symbol))
    return "";
  if (threads > protocol::k_max_threads_with_slots)
    return "a grid of " + std::to_string(threads) + " threads is over the limit of " +
           std::to_string(protocol::k_max_threads_with_slots) + "; use fewer blocks";
  GRIDTEST_TRY(reserve_slots(threads));
  if (threads > clean_slots_)
    GRIDTEST_TRY(device_.zero(slots_, threads * sizeof(protocol::ThreadSlot)));
  clean_slots_ = std::max(clean_slots_, threads);
  return "";
}

llvm::Expected<bool> LaunchState::has_finished(const Grid &grid) {
  if (!launch_end() || launch_end()->first_thread_finished == id_)
    return true;
  uint32_t another = 0;
  if (grid.thread_count() > 1)
    GRIDTEST_TRY(device_.read(&another, another_finished_, sizeof another));
  return another == id_;
}

void LaunchState::end(bool has_spoken) {
  if (has_spoken)
    globals_.forget_values();
  end_inner(has_spoken);
}

bool LaunchState::begin_inner(uint64_t slots) {
  // The outer thread has put its own slot aside, and zeroed it.
  if (launch_end())
    __atomic_store_n(&launch_end()->used_slots, 0, __ATOMIC_RELAXED);
  return std::exchange(clean_slots_, std::max(clean_slots_, slots)) < slots;
}

void LaunchState::end_inner(bool has_spoken) {
  if (has_spoken || !has_ids_ || !launch_end() ||
      __atomic_load_n(&launch_end()->used_slots, __ATOMIC_RELAXED) != 0)
    clean_slots_ = 0;
}

void LaunchState::explain_trap(Outcome &outcome) const {
  constexpr const char *k_causes[] = {nullptr,
                                      "code that should be unreachable",
                                      "an assumption that does not hold",
                                      "the use of a null pointer",
                                      "the call of a kernel as a function",
                                      "a failed check of -fsanitize-trap"};
  if (!launch_end())
    return;
  const auto site = __builtin_bit_cast(
      protocol::UndefinedSite,
      __atomic_load_n(static_cast<const uint64_t *>(launch_end_.host), __ATOMIC_ACQUIRE));
  const auto kind = static_cast<size_t>(site.kind);
  if (kind == 0 || kind >= std::size(k_causes))
    return;
  outcome.detail = std::string("reached undefined behaviour: ") + k_causes[kind];
  // To a death test it is what the access would have been.
  if (site.kind == protocol::UndefinedKind::Null)
    outcome.ending = Ending::Faulted;
  outcome.file = undefined_file(image_, site.file);
  outcome.line = outcome.file.empty() ? 0 : site.line;
  if (!outcome.file.empty())
    outcome.detail += ", at " + outcome.file + ":" + std::to_string(outcome.line);
}

uint64_t LaunchState::stage() const {
  auto *word = static_cast<uint64_t *>(stage_word_.host);
  return word ? __atomic_load_n(word, __ATOMIC_RELAXED) : 0;
}

} // namespace gridtest::loader
