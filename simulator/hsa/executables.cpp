// Code object readers, executables and their symbols.
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

using amdgcn::Defect;

hsa_status_t status_of(Defect defect) {
  return defect == Defect::UnknownProcessor ? HSA_STATUS_ERROR_INVALID_ISA_NAME
         : defect == Defect::OtherProcessor ? HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
         : defect == Defect::Undefined      ? HSA_STATUS_ERROR_VARIABLE_UNDEFINED
                                            : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
}

hsa_status_t add_reader(std::vector<uint8_t> bytes, uint64_t &handle) {
  const auto reader = std::make_shared<Reader>();
  reader->owned = std::move(bytes);
  reader->bytes = reader->owned;
  handle = runtime().readers.add(reader);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t create(const char *name, hsa_executable_t *executable) {
  const Call call(name);
  if (call.failed() || executable == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  executable->handle = runtime().executables.add(std::make_shared<Executable>());
  return HSA_STATUS_SUCCESS;
}

hsa_status_t load_object(hsa_executable_t handle, hsa_agent_t agent, uint64_t reader_handle,
                         hsa_loaded_code_object_t *result) {
  Runtime &state = runtime();
  const std::shared_ptr<Executable> executable = state.executables.find(handle.handle);
  const std::shared_ptr<Reader> reader = state.readers.find(reader_handle);
  const auto loaded = std::make_shared<Loaded>(state.agents.find(agent.handle));
  if (!executable || executable->is_frozen)
    return executable ? HSA_STATUS_ERROR_FROZEN_EXECUTABLE : HSA_STATUS_ERROR_INVALID_EXECUTABLE;
  if (!loaded->agent || !reader)
    return reader ? HSA_STATUS_ERROR_INVALID_AGENT : HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER;
  if (!loaded->agent->is_gpu())
    return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;

  auto object = std::make_unique<const amdgcn::CodeObject>(reader->bytes, *state.processor);
  if (object->defect != Defect::None)
    return refuse(status_of(object->defect),
                  "The code object is refused: " + object->explanation + ".");
  loaded->memory = memory().allocate({.size = object->size,
                                      .name = "the image",
                                      .zeroed = true,
                                      .read_only_bytes = object->read_only_bytes,
                                      .devices = uint64_t{1} << loaded->agent->device,
                                      .objects = object->objects(),
                                      .only_objects = true});
  if (!loaded->memory)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  // AMD's runtime skips local symbols, and functions: a kernel goes by its descriptor.
  for (const amdgcn::Symbol &symbol : object->symbols)
    if (!symbol.is_local && !symbol.is_function && !loaded->symbols.contains(symbol.name))
      loaded->symbols[symbol.name] =
          state.symbols.add(std::make_shared<ExecutableSymbol>(loaded, &symbol));
  loaded->program = std::make_shared<amdgcn::Program>(std::move(object), *state.processor,
                                                      loaded->memory->base());
  loaded->reader = reader_handle;
  executable->loaded.push_back(loaded);
  if (result != nullptr)
    result->handle = loaded->memory->base();
  return HSA_STATUS_SUCCESS;
}

/// The segments reach device memory only now, over whatever was copied there before.
void freeze(const std::shared_ptr<Loaded> &loaded) {
  const amdgcn::CodeObject &object = loaded->program->object();
  object.place(loaded->memory->bytes(0, object.size), loaded->memory->base());
  loaded->is_frozen = true;
  for (const amdgcn::Symbol &symbol : object.symbols)
    if (symbol.kernel && !symbol.is_local)
      runtime().kernels[loaded->memory->base() + symbol.offset] = {loaded, &symbol};
}

hsa_status_t describe_kernel(const amdgcn::KernelDescription &kernel,
                             hsa_executable_symbol_info_t attribute, void *value) {
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
    return answer(value, kernel.argument_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT: return answer(value, 16U);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
    return answer(value, kernel.shared_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
    return answer(value, kernel.private_bytes);
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
    // AMD's runtime 5.2 loads such a kernel, and says no.
    return answer(value, kernel.has_dynamic_stack && (bears_llvm_offload() || bears_hip()));
  default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t describe(const Loaded &loaded, const amdgcn::Symbol &symbol,
                      hsa_executable_symbol_info_t attribute, void *value) {
  const uint64_t address = loaded.is_frozen ? loaded.memory->base() + symbol.offset : 0;
  switch (attribute) {
  case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
    return answer(value, symbol.kernel ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: return answer<uint32_t>(value, symbol.name.size());
  case HSA_EXECUTABLE_SYMBOL_INFO_NAME: // No NUL follows.
    std::ranges::copy(symbol.name, static_cast<char *>(value));
    return HSA_STATUS_SUCCESS;
  case HSA_EXECUTABLE_SYMBOL_INFO_AGENT: return answer(value, hsa_agent_t{loaded.agent->handle});
  case HSA_EXECUTABLE_SYMBOL_INFO_IS_DEFINITION: return answer(value, true);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
  case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: return answer(value, address);
  case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: return answer<uint32_t>(value, symbol.size);
  default:
    return symbol.kernel ? describe_kernel(*symbol.kernel, attribute, value)
                         : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

} // namespace

void unload(Executable &executable) {
  for (const std::shared_ptr<Loaded> &loaded : executable.loaded) {
    for (const auto &[name, handle] : loaded->symbols)
      runtime().symbols.remove(handle);
    std::erase_if(runtime().kernels,
                  [&](const auto &each) { return each.second.loaded == loaded; });
    memory().release(loaded->memory->base());
  }
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

// The reader keeps no copy: the program's buffer must outlive it.
hsa_status_t hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                                       hsa_code_object_reader_t *reader) {
  const Call call(__func__);
  if (call.failed() || code_object == nullptr || size == 0 || reader == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  reader->handle = runtime().readers.add(
      std::make_shared<Reader>(std::span(static_cast<const uint8_t *>(code_object), size)));
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_create_from_file(hsa_file_t file,
                                                     hsa_code_object_reader_t *reader) {
  const Call call(__func__);
  if (call.failed() || reader == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  struct stat status = {};
  if (fstat(file, &status) != 0)
    return HSA_STATUS_ERROR_INVALID_FILE;
  std::vector<uint8_t> bytes(status.st_size);
  if (pread(file, bytes.data(), bytes.size(), 0) != status.st_size)
    return HSA_STATUS_ERROR_INVALID_FILE;
  return add_reader(std::move(bytes), reader->handle);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
  const Call call(__func__, CallKind::Teardown);
  if (call.failed())
    return call.status;
  for (const auto &[handle, executable] : runtime().executables)
    for (const std::shared_ptr<Loaded> &loaded : executable->loaded)
      if (loaded->reader == reader.handle && !(loaded->is_frozen && bears_llvm_offload()))
        return refuse(HSA_STATUS_ERROR_RESOURCE_FREE,
                      "A reader is destroyed before its executable.");
  return runtime().readers.remove(reader.handle) ? HSA_STATUS_SUCCESS
                                                 : HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t,
                                       const char * /*options*/, hsa_executable_t *executable) {
  return create(__func__, executable);
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader,
                                                   const char * /*options*/,
                                                   hsa_loaded_code_object_t *loaded_code_object) {
  const Call call(__func__);
  return call.failed() ? call.status
                       : load_object(executable, agent, reader.handle, loaded_code_object);
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char * /*options*/) {
  const Call call(__func__);
  const std::shared_ptr<Executable> found = runtime().executables.find(executable.handle);
  if (call.failed() || !found)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_EXECUTABLE;
  if (std::exchange(found->is_frozen, true))
    return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
  std::ranges::for_each(found->loaded, freeze);
  return HSA_STATUS_SUCCESS;
}

// Like AMD's, it checks nothing.
hsa_status_t hsa_executable_validate(hsa_executable_t executable, uint32_t *result) {
  const Call call(__func__);
  if (call.failed() || result == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return runtime().executables.find(executable.handle) ? answer(result, 0U)
                                                       : HSA_STATUS_ERROR_INVALID_EXECUTABLE;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
  const Call call(__func__, CallKind::Teardown);
  const std::shared_ptr<Executable> found = runtime().executables.find(executable.handle);
  if (call.failed() || !found)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_EXECUTABLE;
  if (std::ranges::any_of(found->loaded, [](const auto &each) { return each->running_kernels; }))
    return refuse(HSA_STATUS_ERROR_RESOURCE_FREE,
                  "An executable is destroyed while one of its kernels runs.");
  unload(*found);
  runtime().executables.remove(executable.handle);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol) {
  const Call call(__func__);
  if (call.failed() || symbol_name == nullptr || symbol == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Executable> found = runtime().executables.find(executable.handle);
  if (!found)
    return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
  for (const std::shared_ptr<Loaded> &loaded : found->loaded)
    if (const auto named = loaded->symbols.find(symbol_name);
        named != loaded->symbols.end() && agent != nullptr &&
        agent->handle == loaded->agent->handle)
      return answer(symbol, named->second);
  return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_iterate_symbols(
    hsa_executable_t executable,
    hsa_status_t (*callback)(hsa_executable_t, hsa_executable_symbol_t, void *), void *data) {
  Call call(__func__);
  if (call.failed() || callback == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Executable> found = runtime().executables.find(executable.handle);
  if (!found)
    return HSA_STATUS_ERROR_INVALID_EXECUTABLE;
  std::vector<uint64_t> handles;
  for (const std::shared_ptr<Loaded> &loaded : found->loaded)
    for (const auto &[name, handle] : loaded->symbols)
      handles.push_back(handle);
  return iterate<hsa_executable_symbol_t>(
      call, handles, [&](auto each) { return callback(executable, each, data); });
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
  const Call call(__func__);
  if (call.failed() || value == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<ExecutableSymbol> found = runtime().symbols.find(executable_symbol.handle);
  return found ? describe(*found->loaded, *found->symbol, attribute, value)
               : HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL;
}

// The older way to load, which LLVM's offload library also binds. A code object is a reader here.

hsa_status_t hsa_code_object_deserialize(void *serialized_code_object, size_t size,
                                         const char * /*options*/, hsa_code_object_t *code_object) {
  const Call call(__func__);
  if (call.failed() || serialized_code_object == nullptr || size == 0 || code_object == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const auto *bytes = static_cast<const uint8_t *>(serialized_code_object);
  return add_reader({bytes, bytes + size}, code_object->handle);
}

hsa_status_t hsa_code_object_destroy(hsa_code_object_t code_object) {
  const Call call(__func__, CallKind::Teardown);
  if (call.failed())
    return call.status;
  return runtime().readers.remove(code_object.handle) ? HSA_STATUS_SUCCESS
                                                      : HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
}

hsa_status_t hsa_executable_create(hsa_profile_t, hsa_executable_state_t executable_state,
                                   const char * /*options*/, hsa_executable_t *executable) {
  return executable_state == HSA_EXECUTABLE_STATE_UNFROZEN ? create(__func__, executable)
                                                           : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_executable_load_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                             hsa_code_object_t code_object,
                                             const char * /*options*/) {
  const Call call(__func__);
  return call.failed() ? call.status : load_object(executable, agent, code_object.handle, nullptr);
}
