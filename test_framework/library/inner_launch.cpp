// The device's half of `gridtest::launch` and of `<<<>>>`.
//
// The outer thread waits while the inner launch runs. So it can lend that launch all that there is
// only one of: the first slot and the tally.
#include "test_framework/library/thread.h"

#include <gridtest/protocol/inner_launches.h>
#include <gridtest/test/launch.h>

using namespace gridtest::test_framework;
using gridtest::LaunchShape;

extern "C" {
extern const Launchable __gridtest_launchable[];
extern ThreadSlot *__gridtest_thread_slots;
}

namespace {

/// Only one thread launches at a time, and its stack is small.
struct Request {
  InnerLaunchHead head;
  char rest[k_max_launch_file_bytes + 3 * k_max_argument_bytes];
} request;
size_t request_size;
char refusal[1024];
bool is_launching;

void add(const void *bytes, size_t size) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < size; ++i)
    request.rest[request_size++] = static_cast<const char *>(bytes)[i];
}

[[gnu::noinline]] void refuse(const char *file, int line, const char *why, size_t size) {
  const Token token =
      __gridtest_fail(GRIDTEST_PLACE_(ReportKind::Worded, Severity::Fatal, line), file, nullptr);
  __gridtest_send_sized(token, Field::Operand, Tag::Text, why, size);
}

bool refuse(const char *file, int line, const char *why) {
  refuse(file, line, why, __builtin_strlen(why));
  return false;
}

bool may_launch(const char *file, int line) {
  if (is_launching)
    return refuse(file, line, "A kernel that has been launched cannot launch another.");
  return is_only_thread() ||
         refuse(file, line,
                "Only code that runs on one thread can launch a kernel. Give the test no grid, or "
                "'.threads = 1' if the loader has one.");
}

/// Another launch would find its own memory at such an address.
const char *fault_in_pointer(const char *place) {
  void *pointer = nullptr;
  __builtin_memcpy(static_cast<void *>(&pointer), place, sizeof pointer);
  if (__gpu_is_ptr_private(pointer))
    return "Cannot launch: an argument or a capture points to the test's stack, which other "
           "threads cannot reach. Locals and a fixture's members are there. Keep the data in a "
           "std::vector or a global, and capture by value.";
  if (__gpu_is_ptr_local(pointer))
    return "Cannot launch: an argument or a capture points to the test's shared memory, which "
           "other blocks cannot reach. Keep the data in a std::vector or a global.";
  return nullptr;
}

/// Walks the parameters of a `Launchable`.
struct Parameter {
  uint16_t size, alignment, pointer_count;

  const uint16_t *pointers() const { return &pointer_count + 1; }
  const Parameter *next() const {
    return reinterpret_cast<const Parameter *>(pointers() + pointer_count);
  }
};

/// The arguments are either listed or packed. Returns whether they can be sent.
bool make_request(const LaunchShape &shape, const void *kernel, const void *const *listed,
                  const char *packed) {
  uint32_t index = 0;
  while (__gridtest_launchable[index].address && __gridtest_launchable[index].address != kernel)
    ++index;
  const uint16_t *parameters = __gridtest_launchable[index].parameters;
  if (!parameters)
    return refuse(shape.file, shape.line,
                  "Cannot launch a function that is not a kernel. Mark it __global__, or call it "
                  "from a lambda.");
  uint32_t file_size = 0;
  while (file_size < k_max_launch_file_bytes && shape.file[file_size] != 0)
    ++file_size;
  const int64_t *blocks = shape.blocks.size, *threads = shape.threads.size;
  request.head = {index,
                  static_cast<uint32_t>(shape.line),
                  {blocks[0], blocks[1], blocks[2]},
                  {threads[0], threads[1], threads[2]},
                  shape.shared_bytes.count,
                  file_size,
                  parameters[0]};
  request_size = 0;
  add(shape.file, file_size);

  const auto *parameter = reinterpret_cast<const Parameter *>(parameters + 1);
  for (uint32_t number = 0, offset = 0; number < parameters[0]; ++number) {
    offset = __builtin_align_up(offset, parameter->alignment);
    const char *value = listed ? static_cast<const char *>(listed[number]) : packed + offset;
    offset += parameter->size;
    if (offset > k_max_argument_bytes)
      return refuse(shape.file, shape.line,
                    "Cannot launch: the arguments and captures are over 4096 bytes.");
    for (uint32_t i = 0; i < parameter->pointer_count; ++i)
      if (const char *fault = fault_in_pointer(value + parameter->pointers()[i]))
        return refuse(shape.file, shape.line, fault);
    add(&parameter->size, sizeof parameter->size);
    add(value, parameter->size);
    parameter = parameter->next();
  }
  return true;
}

[[gnu::noinline]] void run_inner_launch(const LaunchShape &shape, const void *kernel,
                                        const void *const *listed, const char *packed) {
  if (!may_launch(shape.file, shape.line) || !make_request(shape, kernel, listed, packed))
    return;
  ThreadSlot &slot = thread_slot();
  ThreadSlot kept = slot;
  slot = {};
  TallyLoan tally;
  is_launching = true;
  const size_t refusal_size = __gridtest_ask_for_launch(
      &request, sizeof request.head + request_size, refusal, sizeof refusal);
  is_launching = false;
  kept.test_flags |= tally.end();
  slot = kept;
  if (refusal_size != 0)
    refuse(shape.file, shape.line, refusal, refusal_size);
}

} // namespace

void __gridtest_launch(const LaunchShape *shape, const void *kernel, const void *const *arguments) {
  run_inner_launch(*shape, kernel, arguments, nullptr);
}

extern "C" __gpu_kernel void _gridtest_clear_slots(uint64_t count) {
  const uint64_t threads = uint64_t{__gpu_num_blocks_x()} * __gpu_num_threads_x();
  for (uint64_t index = __gridtest_thread_index(); index < count; index += threads)
    __gridtest_thread_slots[index] = {};
}

#ifdef __NVPTX__
// Clang makes `<<<>>>` a call for a buffer, which it fills unless that is null, and then a launch.
// The toolkit's headers rename the functions.
namespace {

struct Dim3 {
  uint32_t x, y, z;
};

alignas(64) char packed_arguments[k_max_argument_bytes];
const char *site_file;
int site_line;

} // namespace

extern "C" {

void __gridtest_launch_site(const char *file, int line) {
  if (!may_launch(file, line))
    return;
  site_file = file;
  site_line = line;
}

void *cudaGetParameterBuffer(size_t /*alignment*/, size_t size) {
  if (is_launching || !is_only_thread())
    return nullptr;
  if (size <= sizeof packed_arguments)
    return packed_arguments;
  refuse(site_file, site_line, "Cannot launch: the arguments are over 4096 bytes.");
  return nullptr;
}

int cudaLaunchDevice(void *kernel, void *arguments, Dim3 blocks, Dim3 threads,
                     unsigned shared_bytes, void * /*stream*/) {
  run_inner_launch({blocks, threads, shared_bytes, site_file, site_line}, kernel, nullptr,
                   static_cast<const char *>(arguments));
  return 0;
}

void *__cudaCDP2GetParameterBuffer(size_t alignment, size_t size) {
  return cudaGetParameterBuffer(alignment, size);
}

int __cudaCDP2LaunchDevice(void *kernel, void *arguments, Dim3 blocks, Dim3 threads,
                           unsigned shared_bytes, void *stream) {
  return cudaLaunchDevice(kernel, arguments, blocks, threads, shared_bytes, stream);
}

// A launch that goes wrong fails the test by itself.
int __cudaCDP2GetLastError() { return 0; }
int __cudaCDP2PeekAtLastError() { return 0; }

} // extern "C"
#endif
