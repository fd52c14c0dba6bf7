#include "loader/worker/program.h"

#include "gridtest/protocol/runtime.h"
#include "loader/support/error.h"

#include <cstring>
#include <unistd.h>

namespace gridtest::loader {
namespace {

constexpr uint32_t k_default_ports = 256;

/// LLVM's client after release 22.
bool has_doorbell(const Global &client) {
  return llvm::is_contained(protocol::k_doorbell_client_sizes, client.size);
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
    return fail(image.path() + " uses the host calls of LLVM 19 or earlier; use 20 or later");
  const Global *client = image.find_global(protocol::k_rpc_client_symbol);
  if (client && client->size != sizeof(protocol::RpcClient) && !has_doorbell(*client))
    return fail(image.path() + " has an RPC client of " + llvm::Twine(client->size) +
                " bytes, as no LLVM that this loader knows has; use LLVM 20 to 22");
  if (client && has_doorbell(*client) && has_own_runtime(image))
    return fail(image.path() + " links Gridtest's runtime with the RPC client of an LLVM after "
                               "22, which it cannot share; use LLVM 20 to 22");
  if (runtime_version(image) > protocol::k_runtime_version)
    return fail(image.path() + " was built by a later Gridtest; use that release's loader");
  return llvm::Error::success();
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
  const size_t size = layout_.size() + protocol::k_doorbell_bytes;
  GRIDTEST_TRY(device_.allocate_shared(size).moveInto(mailboxes_));
  std::memset(mailboxes_.host, 0, size);
  const Global *global = image_.find_global(protocol::k_rpc_client_symbol);
  if (!global)
    return llvm::Error::success();
  std::string client = bytes_of(uint64_t{ports});
  if (has_doorbell(*global))
    client += bytes_of(mailboxes_.device + layout_.size());
  for (const size_t offset :
       {layout_.host_words(), layout_.device_words(), layout_.headers(), layout_.slots()})
    client += bytes_of(mailboxes_.device + offset);
  client.resize(global->size); // No port is locked.
  return globals_.set(global->name, client);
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
  if (!own) {
    arena_ = {*base, size};
    device_.set_driver_heap_size(size);
  }
  return globals_.set(
      protocol::k_heap_symbol,
      bytes_of(protocol::Heap{*base, size, guarded ? protocol::k_heap_guarded : 0}));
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
  GRIDTEST_TRY(globals_.set(array + "_start", bytes_of(start)));
  return globals_.set(array + "_end", bytes_of(start + functions.size() * 8));
}

llvm::Error Program::set_up(const Options &options, bool simulated) {
  GRIDTEST_TRY(state_.set_up());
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
  return hertz ? globals_.set("__llvm_libc_clock_freq", bytes_of(*hertz)) : llvm::Error::success();
}

} // namespace gridtest::loader
