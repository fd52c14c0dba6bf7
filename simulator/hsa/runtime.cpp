// Initialisation, shut-down, status texts, the runtime's own threads and the extension table.
#include "simulator/hsa/runtime.h"
#include "simulator/extension/extension.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace gridtest::simulator::hsa {
namespace {

#define GRIDTEST_STATUS(name, text) {HSA_STATUS_##name, "HSA_STATUS_" #name ": " text}
constexpr std::pair<unsigned, const char *> k_status_texts[] = {
    GRIDTEST_STATUS(SUCCESS, "The call succeeded."),
    GRIDTEST_STATUS(INFO_BREAK, "A callback ended the iteration."),
    GRIDTEST_STATUS(ERROR, "The call failed."),
    GRIDTEST_STATUS(ERROR_INVALID_ARGUMENT, "An argument is not valid."),
    GRIDTEST_STATUS(ERROR_INVALID_QUEUE_CREATION, "The agent cannot have such a queue."),
    GRIDTEST_STATUS(ERROR_INVALID_ALLOCATION, "The memory that was asked for is not valid."),
    GRIDTEST_STATUS(ERROR_INVALID_AGENT, "There is no such agent."),
    GRIDTEST_STATUS(ERROR_INVALID_SIGNAL, "There is no such signal."),
    GRIDTEST_STATUS(ERROR_INVALID_QUEUE, "There is no such queue."),
    GRIDTEST_STATUS(ERROR_OUT_OF_RESOURCES, "The runtime is out of resources."),
    GRIDTEST_STATUS(ERROR_INVALID_PACKET_FORMAT, "A packet is malformed."),
    GRIDTEST_STATUS(ERROR_RESOURCE_FREE, "The object is still in use."),
    GRIDTEST_STATUS(ERROR_NOT_INITIALIZED, "The runtime is not initialised."),
    GRIDTEST_STATUS(ERROR_INCOMPATIBLE_ARGUMENTS, "The arguments do not fit each other."),
    GRIDTEST_STATUS(ERROR_INVALID_ISA, "There is no such instruction set."),
    GRIDTEST_STATUS(ERROR_INVALID_ISA_NAME, "The processor is not known."),
    GRIDTEST_STATUS(ERROR_INVALID_CODE_OBJECT, "The code object is not valid."),
    GRIDTEST_STATUS(ERROR_INVALID_EXECUTABLE, "There is no such executable."),
    GRIDTEST_STATUS(ERROR_FROZEN_EXECUTABLE, "The executable is frozen."),
    GRIDTEST_STATUS(ERROR_INVALID_SYMBOL_NAME, "No symbol has that name."),
    GRIDTEST_STATUS(ERROR_VARIABLE_UNDEFINED, "A symbol is not defined."),
    GRIDTEST_STATUS(ERROR_EXCEPTION, "A kernel raised an exception."),
    GRIDTEST_STATUS(ERROR_INVALID_EXECUTABLE_SYMBOL, "There is no such symbol."),
    GRIDTEST_STATUS(ERROR_INVALID_FILE, "The file cannot be read."),
    GRIDTEST_STATUS(ERROR_INVALID_CODE_OBJECT_READER, "There is no such reader."),
    GRIDTEST_STATUS(ERROR_INVALID_MEMORY_POOL, "There is no such memory pool."),
    GRIDTEST_STATUS(ERROR_MEMORY_APERTURE_VIOLATION, "A kernel went beyond an aperture."),
    GRIDTEST_STATUS(ERROR_ILLEGAL_INSTRUCTION, "A kernel ran an illegal instruction."),
    GRIDTEST_STATUS(ERROR_MEMORY_FAULT, "A kernel accessed memory that it cannot."),
};
#undef GRIDTEST_STATUS

std::string check_processor(std::string_view name) {
  if (amdgcn::find_processor(name) != nullptr)
    return "";
  std::string text = std::string(name) + " is not simulated; the simulated AMD processors are ";
  for (const amdgcn::Processor &processor : amdgcn::k_processors)
    text.append(&processor == amdgcn::k_processors ? "" : ", ").append(processor.name);
  return text;
}

void run_tasks(TaskThread &own) {
  Runtime &state = runtime();
  Lock lock(state.mutex);
  while (own.thread.get_id() == std::this_thread::get_id()) {
    const auto ready =
        std::ranges::find_if(own.tasks, [](const Task &task) { return task.is_ready(); });
    if (ready == own.tasks.end()) {
      state.wait(lock);
      continue;
    }
    Task task = std::move(*ready);
    own.tasks.erase(ready);
    if (task.run(lock))
      own.tasks.push_back(std::move(task));
  }
}

bool is_runtime_thread(const Runtime &state) {
  const std::thread::id self = std::this_thread::get_id();
  return state.handlers.thread.get_id() == self ||
         std::ranges::any_of(state.queues, [&](const auto &entry) {
           return entry.second->processor.get_id() == self;
         });
}

void tear_down(Lock &lock, Runtime &state) {
  while (!state.queues.empty())
    destroy(lock, *state.queues.begin()->second);
  for (TaskThread *each : {&state.handlers, &state.copies}) {
    if (std::thread thread = std::move(each->thread); thread.joinable()) {
      state.notify();
      lock.unlock();
      thread.join();
      lock.lock();
    }
    each->tasks.clear();
  }
  for (const auto &[handle, executable] : state.executables)
    unload(*executable);
  // What the program itself has not freed stays, for the leak checker to find.
  for (const auto &[base, pool] : state.allocations)
    if (!memory().find(base)->request().origin)
      memory().release(base);
  for (const auto &[handle, signal] : state.signals)
    if (signal->memory)
      memory().release(handle);
  for (const auto &[base, range] : state.locked_ranges)
    if (range.mapping)
      memory().release(range.mapping->base());
  state.executables.clear();
  state.readers.clear();
  state.signals.clear();
  state.allocations.clear();
  state.locked_ranges.clear();
  state.pools.clear();
  state.agents.clear();
  state.event_handlers.clear();
  state.has_faulted = false;
}

} // namespace

// Never destroyed: a kernel may still be running when the process exits.
Runtime &runtime() {
  static Runtime &the_runtime = *new Runtime;
  return the_runtime;
}

void Runtime::notify() {
  ++changes;
  changed.notify_all();
}

void Runtime::wait(Lock &lock, std::chrono::nanoseconds longest) {
  // Most kernels of a test run are over sooner than a sleeping thread wakes. But spinning only
  // delays a thread that needs this core, so after failures it is tried ever more rarely.
  constexpr std::chrono::nanoseconds k_spin = std::chrono::microseconds(150);
  thread_local unsigned failures = 0, pauses_left = 0;
  const uint64_t seen = changes;
  const auto start = std::chrono::steady_clock::now();
  if (pauses_left != 0) {
    --pauses_left;
  } else {
    lock.unlock();
    while ((changes == seen || !lock.try_lock()) &&
           std::chrono::steady_clock::now() - start < std::min(k_spin, longest)) {
    }
    failures = lock.owns_lock() ? 0 : std::min(failures + 1, 8U);
    pauses_left = (1U << failures) / 4;
    if (!lock.owns_lock())
      lock.lock();
  }
  if (changes == seen)
    changed.wait_until(lock, start + longest);
}

Call::Call(const char *name, CallKind kind) {
  if (enter_call(name, kind))
    status = HSA_STATUS_ERROR;
  lock = Lock(runtime().mutex);
  if (runtime().initializations == 0)
    status = HSA_STATUS_ERROR_NOT_INITIALIZED;
}

hsa_status_t refuse(hsa_status_t status, const std::string &rule) {
  report(protocol::FindingKind::Fault, rule);
  return status;
}

void crash(const std::string &why) {
  std::fprintf(stderr, "simulated HSA runtime: %s\n", why.c_str());
  std::abort();
}

void TaskThread::add(Task task) {
  tasks.push_back(std::move(task));
  if (!thread.joinable())
    thread = std::thread(run_tasks, std::ref(*this));
  runtime().notify();
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

extern "C" [[gnu::visibility("default")]] const gridtest::protocol::Simulator *
gridtest_simulator(uint32_t version) {
  return extension_table(version, check_processor);
}

hsa_status_t hsa_init() {
  if (enter_call(__func__))
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES; // As for a user who may not open /dev/kfd.
  if (!environment().error.empty())
    return refuse(HSA_STATUS_ERROR, environment().error);
  if (bears_hip())
    watch_hip_calls(__builtin_return_address(0));
  Runtime &state = runtime();
  const Lock lock(state.mutex);
  if (state.initializations == 0) {
    const std::string name = configured_processor();
    state.processor = name.empty() ? amdgcn::k_processors : amdgcn::find_processor(name);
    if (state.processor == nullptr)
      return refuse(HSA_STATUS_ERROR, check_processor(name));
    add_agents();
  }
  ++state.initializations;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down() {
  Call call(__func__, CallKind::Teardown);
  if (call.failed())
    return call.status;
  if (is_runtime_thread(runtime()))
    return refuse(HSA_STATUS_ERROR, "hsa_shut_down in a callback would wait for that callback.");
  if (runtime().initializations == 1)
    tear_down(call.lock, runtime());
  --runtime().initializations;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **status_string) {
  // AMD's own codes lie outside the enumeration.
  const auto code = std::bit_cast<unsigned>(status);
  for (const auto &[known, text] : k_status_texts)
    if (known == code && status_string != nullptr)
      return answer(static_cast<void *>(status_string), text);
  return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value) {
  const Call call(__func__);
  if (call.failed() || value == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  // Newer than the headers.
  constexpr unsigned k_has_dmabuf = 0x204, k_has_virtual_memory = 0x205, k_has_xnack = 0x206;
  switch (std::bit_cast<unsigned>(attribute)) {
  case HSA_SYSTEM_INFO_VERSION_MAJOR:
  case HSA_SYSTEM_INFO_VERSION_MINOR: return answer<uint16_t>(value, 1);
  case HSA_SYSTEM_INFO_TIMESTAMP: return answer(value, ticks_now());
  case HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: return answer(value, k_ticks_per_second);
  case HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT: return answer<uint64_t>(value, UINT64_MAX);
  case HSA_SYSTEM_INFO_ENDIANNESS: return answer(value, HSA_ENDIANNESS_LITTLE);
  case HSA_SYSTEM_INFO_MACHINE_MODEL: return answer(value, HSA_MACHINE_MODEL_LARGE);
  case HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED:
  case HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
  case k_has_dmabuf:
  case k_has_virtual_memory:
  case k_has_xnack: return answer(value, false);
  default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

// No extension has functions here: neither images nor AMD's queries of the loader.

hsa_status_t hsa_system_extension_supported(uint16_t, uint16_t, uint16_t, bool *result) {
  const Call call(__func__);
  if (call.failed() || result == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return answer(result, false);
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t, uint16_t version_major,
                                           uint16_t version_minor, bool *result) {
  return hsa_system_extension_supported(extension, version_major, version_minor, result);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t, uint16_t, size_t, void *) {
  const Call call(__func__);
  return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data) {
  const Call call(__func__);
  if (call.failed() || callback == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  runtime().event_handlers.emplace_back(callback, data);
  return HSA_STATUS_SUCCESS;
}
