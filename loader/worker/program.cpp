#include "loader/worker/program.h"

#include "gridtest/protocol/runtime.h"
#include "gridtest/protocol/test_messages.h"
#include "loader/support/error.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <unistd.h>

namespace gridtest::loader {
namespace {

constexpr uint32_t k_default_ports = 256;

/// Indirect calls give a kernel the registers of its hungriest callee, which can leave it unable to
/// run a large block. A multiprocessor has 64 K registers, handed out to four warps at a time.
uint32_t register_cap(uint64_t threads) {
  return threads <= 256 ? 0 : 65536 / llvm::alignTo(std::min<uint64_t>(threads, 1024), 128) / 8 * 8;
}

/// Empty if the image does not say.
std::string undefined_file(const Image &image, unsigned number) {
  const Global *global = image.find_global(protocol::k_undefined_files_symbol);
  const std::string table =
      global ? llvm::expectedToOptional(image.initial_bytes(*global)).value_or("") : "";
  if (number == 0 || !table.starts_with(protocol::k_undefined_files_version))
    return "";
  llvm::StringRef rest = llvm::StringRef(table).drop_front();
  while (--number != 0)
    rest = rest.split('\0').second;
  return rest.split('\0').first.str();
}

} // namespace

bool has_own_runtime(const Image &image) {
  return image.find_global(protocol::k_runtime_version_symbol);
}

llvm::Error check_runnable(const Image &image) {
  for (const char *kernel : {"_begin", "_start", "_end"})
    if (!image.find_kernel(kernel))
      return fail(image.path() + " has no kernel " + kernel +
                  "; it is truncated or lacks crt1, which 'gridtest cc' links");
  if (image.find_global("__llvm_libc_rpc_client"))
    return fail(image.path() + " uses the host calls of LLVM 19 or earlier; use LLVM 20 to 22");
  const Global *client = image.find_global(protocol::k_rpc_client_symbol);
  if (client && client->size != sizeof(protocol::RpcClient))
    return fail(image.path() + " uses the host calls of LLVM 23 or later; use LLVM 20 to 22");
  if (const Global *version = image.find_global(protocol::k_runtime_version_symbol)) {
    std::string bytes;
    GRIDTEST_TRY(image.initial_bytes(*version).moveInto(bytes));
    if (bytes.size() != 4 ||
        llvm::support::endian::read32le(bytes.data()) > protocol::k_runtime_version)
      return fail(image.path() + " was built by a later Gridtest; use that release's loader");
  }
  return llvm::Error::success();
}

/// Does nothing if the image has no such global.
template <class Value> llvm::Error Program::fill(llvm::StringRef name, const Value &value) {
  const Global *global = image_.find_global(name);
  if (!global)
    return llvm::Error::success();
  if (global->size != sizeof value)
    return fail(image_.path() + ": " + name + " has " + llvm::Twine(global->size) + " bytes, not " +
                llvm::Twine(sizeof value) + "; rebuild the image");
  uint64_t address = 0;
  GRIDTEST_TRY(device_.global_address(global->name).moveInto(address));
  return device_.write(address, &value, sizeof value);
}

/// A null word follows them.
llvm::Expected<uint64_t> Program::upload(const std::vector<uint64_t> &words) {
  std::vector<uint64_t> ended = words;
  ended.push_back(0);
  uint64_t address = 0;
  GRIDTEST_TRY(device_.allocate(ended.size() * 8).moveInto(address));
  GRIDTEST_TRY(device_.write(address, ended.data(), ended.size() * 8));
  return address;
}

llvm::Expected<uint64_t> Program::upload(const std::vector<std::string> &strings) {
  std::string text;
  std::vector<uint64_t> pointers;
  for (const std::string &string : strings) {
    pointers.push_back(text.size());
    text.append(string).push_back('\0');
  }
  uint64_t address = 0;
  GRIDTEST_TRY(device_.allocate(text.size() + 1).moveInto(address));
  GRIDTEST_TRY(device_.write(address, text.c_str(), text.size() + 1));
  for (uint64_t &pointer : pointers)
    pointer += address;
  return upload(pointers);
}

llvm::Error Program::set_up_host_calls(uint32_t ports) {
  // The slots are laid out by the image's wave width, which need not be the device's.
  layout_ = {ports, image_.lanes()};
  GRIDTEST_TRY(device_.allocate_shared(layout_.size()).moveInto(mailboxes_));
  std::memset(mailboxes_.host, 0, layout_.size());
  uint64_t base = mailboxes_.device;
  protocol::RpcClient client;
  std::memset(&client, 0, sizeof client);
  client.port_count = ports;
  client.host_words = base + layout_.host_words();
  client.device_words = base + layout_.device_words();
  client.headers = base + layout_.headers();
  client.slots = base + layout_.slots();
  GRIDTEST_TRY(fill(protocol::k_rpc_client_symbol, client));
  GRIDTEST_TRY(share(protocol::k_stage_word_symbol, sizeof(uint64_t), stage_word_));
  GRIDTEST_TRY(share(protocol::k_launch_end_symbol, sizeof(protocol::LaunchEnd), launch_end_));
  if (!launch_end_.host)
    return llvm::Error::success();
  return device_.global_address(protocol::k_another_finished_symbol).moveInto(another_finished_);
}

/// Points a global at a block of host memory, if the image has that global.
llvm::Error Program::share(llvm::StringRef pointer, size_t size, SharedBlock &block) {
  if (!image_.find_global(pointer))
    return llvm::Error::success();
  GRIDTEST_TRY(device_.allocate_shared(size).moveInto(block));
  return fill(pointer, block.device);
}

llvm::Error Program::set_up_heap(uint64_t size, bool guarded) {
  bool own = has_own_runtime(image_);
  if (own && !image_.find_global(protocol::k_heap_symbol))
    return llvm::Error::success();
  // LLVM's allocator takes 2 MiB for each of its 48 size classes before any is full.
  if (size == 0)
    size = uint64_t{own ? 64U : 256U} << 20;
  llvm::Expected<uint64_t> base = device_.allocate(size);
  if (!base)
    return fail(llvm::toString(base.takeError()) + "; try a lower --heap-size");
  if (!own)
    arena_ = {*base, size};
  return fill(protocol::k_heap_symbol,
              protocol::Heap{*base, size, guarded ? protocol::k_heap_guarded : 0});
}

llvm::Error Program::set_up_arguments(const Options &options) {
  std::vector<std::string> arguments = {options.image}, environment;
  llvm::append_range(arguments, options.arguments);
  for (char **variable = environ; *variable; ++variable)
    environment.emplace_back(*variable);
  main_arguments_ = {arguments.size(), 0, 0, 0};
  GRIDTEST_TRY(upload(arguments).moveInto(main_arguments_[1]));
  GRIDTEST_TRY(upload(environment).moveInto(main_arguments_[2]));
  return upload(std::vector<uint64_t>()).moveInto(main_arguments_[3]);
}

/// NVPTX has no sections, so no linker builds `.init_array` or `.fini_array`. Each entry is a
/// global of its own, with its priority at the end of its name.
llvm::Error Program::build_function_array(const std::string &array) {
  std::vector<std::pair<unsigned, const Global *>> entries;
  for (const Global &global : image_.globals()) {
    unsigned priority = 0;
    if (global.name.starts_with(array + "_object_"))
      entries.emplace_back(
          llvm::StringRef(global.name).rsplit('_').second.getAsInteger(10, priority) ? 65535
                                                                                     : priority,
          &global);
  }
  if (entries.empty())
    return llvm::Error::success();
  if (!image_.find_global(array + "_start") || !image_.find_global(array + "_end"))
    return fail(image_.path() + " has no " + array +
                "_start, so its constructors or destructors "
                "could not run; link it with 'gridtest cc'");
  llvm::sort(entries); // Ties keep the file's order, which is that of the pointers.
  std::vector<uint64_t> functions;
  for (auto [priority, global] : entries) {
    uint64_t address = 0;
    GRIDTEST_TRY(device_.global_address(global->name).moveInto(address));
    GRIDTEST_TRY(device_.read(&functions.emplace_back(), address, 8));
  }
  uint64_t start = 0;
  GRIDTEST_TRY(upload(functions).moveInto(start));
  GRIDTEST_TRY(fill(array + "_start", start));
  return fill(array + "_end", start + functions.size() * 8);
}

llvm::Error Program::load(const Options &options, uint64_t largest_block, bool simulated) {
  GRIDTEST_TRY(device_.load(image_, options.max_registers ? options.max_registers
                                                          : register_cap(largest_block)));
  // LLVM's client counts on a port for every resident warp.
  uint32_t ports = has_own_runtime(image_) ? k_default_ports : protocol::k_max_ports;
  GRIDTEST_TRY(set_up_host_calls(options.rpc_ports ? options.rpc_ports : ports));
  GRIDTEST_TRY(set_up_heap(options.heap_bytes, simulated));
  GRIDTEST_TRY(set_up_arguments(options));
  if (image_.vendor() == Vendor::Nvidia) {
    GRIDTEST_TRY(build_function_array("__init_array"));
    GRIDTEST_TRY(build_function_array("__fini_array"));
  }
  std::optional<uint64_t> hertz = device_.clock_frequency();
  return hertz ? fill("__llvm_libc_clock_freq", *hertz) : llvm::Error::success();
}

llvm::Expected<std::string> Program::reset_for(const Grid &grid) {
  if (stage_word_.host)
    __atomic_store_n(static_cast<uint64_t *>(stage_word_.host), 0, __ATOMIC_RELAXED);
  if (launch_end_.host)
    *static_cast<protocol::LaunchEnd *>(launch_end_.host) = {};
  if (launch_end_.host && grid.thread_count() > 1)
    GRIDTEST_TRY(device_.zero(another_finished_, sizeof(uint32_t)));
  if (!image_.find_global(protocol::k_thread_slots_symbol))
    return "";
  uint64_t threads = grid.thread_count();
  if (threads > protocol::k_max_threads_with_slots)
    return "a grid of " + std::to_string(threads) + " threads is over the limit of " +
           std::to_string(protocol::k_max_threads_with_slots) + "; use fewer blocks";
  if (threads > slot_count_) {
    // Doubling keeps the blocks that are left behind smaller in sum than the last.
    uint64_t count = std::max(threads, 2 * slot_count_);
    GRIDTEST_TRY(device_.allocate(count * sizeof(protocol::ThreadSlot)).moveInto(slots_));
    GRIDTEST_TRY(fill(protocol::k_thread_slots_symbol, slots_));
    slot_count_ = count;
  }
  GRIDTEST_TRY(device_.zero(slots_, threads * sizeof(protocol::ThreadSlot)));
  return "";
}

llvm::Expected<bool> Program::has_finished(const Grid &grid) {
  const auto *end = static_cast<const protocol::LaunchEnd *>(launch_end_.host);
  if (!end || end->first_thread_finished == 1)
    return true;
  uint32_t another = 0;
  if (grid.thread_count() > 1)
    GRIDTEST_TRY(device_.read(&another, another_finished_, sizeof another));
  return another == 1;
}

void Program::explain_trap(Outcome &outcome) const {
  constexpr const char *k_causes[] = {nullptr,
                                      "code that should be unreachable",
                                      "an assumption that does not hold",
                                      "the use of a null pointer",
                                      "the call of a kernel as a function",
                                      "a failed check of -fsanitize-trap"};
  if (!launch_end_.host)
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

uint64_t Program::stage() const {
  auto *word = static_cast<uint64_t *>(stage_word_.host);
  return word ? __atomic_load_n(word, __ATOMIC_RELAXED) : 0;
}

} // namespace gridtest::loader
