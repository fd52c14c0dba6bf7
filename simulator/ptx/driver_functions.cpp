// As the CUDA programming guide describes them. Text goes to this process's own stdout and stderr.
#include "simulator/ptx/driver_functions.h"

#include "simulator/core/driver_support.h"
#include "simulator/core/findings.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>
#include <cstdio>

namespace gridtest::simulator::ptx {
namespace {

constexpr uint64_t k_block_alignment = 16;
constexpr size_t k_longest_text = size_t{1} << 20; ///< The size of the driver's buffer.

/// One lane's call. After a bad read, `has_failed` is set and all reads give zero.
struct LaneCall {
  PtxWarp &warp;
  unsigned lane;
  uint64_t arguments[5] = {};
  bool has_failed = false;

  template <typename T> T read(uint64_t address) {
    const std::byte *place =
        has_failed ? nullptr
                   : warp.locate({.size = sizeof(T), .alignment = sizeof(T)}, lane, address);
    has_failed = place == nullptr;
    return has_failed ? T{} : load<T>(place);
  }

  std::string read_text(uint64_t address, size_t most = k_longest_text) {
    std::string text;
    for (char c = 0; text.size() < most && (c = static_cast<char>(read<uint8_t>(address++))) != 0;)
      text += c;
    return text;
  }

  std::shared_ptr<const StackTrace> site() const {
    return environment().is_host_program ? std::make_shared<StackTrace>(StackTrace::of(warp, lane))
                                         : nullptr;
  }

  uint64_t fail(Termination ending, std::string what) {
    warp.fail(ending, lane, std::move(what));
    has_failed = true;
    return 0;
  }
};

uint64_t call_malloc(LaneCall &call) {
  return call.warp.call().heap->allocate(call.arguments[0], call.warp.launch().device, call.site());
}

uint64_t call_free(LaneCall &call) {
  const uint64_t address = call.arguments[0];
  if (address == 0 || call.warp.call().heap->free(address, call.site()))
    return 0;
  if (const std::string freed = memory().describe_freed(address); !freed.empty())
    return call.fail(Termination::BadAddress,
                     "Double free: " + hexadecimal(address) + " is " + freed + ".");
  return call.fail(Termination::BadAddress, "Invalid free: " + hexadecimal(address) +
                                                " is not the start of a block that malloc gave.");
}

/// Formats one printf. The arguments lie in a buffer, each aligned to its size.
class Formatter {
public:
  explicit Formatter(LaneCall &call) : call_(call), next_(call.arguments[1]) {}

  std::string text;
  int arguments_taken = 0;

  void format(std::string_view rest) {
    while (!rest.empty() && text.size() < k_longest_text) {
      const size_t start = std::min(rest.find('%'), rest.size());
      const size_t last = rest.find_first_not_of("#0+- 123456789.*hlzjt", start + 1);
      text += rest.substr(0, last == std::string_view::npos ? rest.size() : start);
      if (last == std::string_view::npos)
        return;
      convert(rest.substr(start, last - start), rest[last]);
      rest.remove_prefix(last + 1);
    }
  }

private:
  template <typename T> T take() {
    ++arguments_taken;
    next_ = align_up(next_, sizeof(T)) + sizeof(T);
    return call_.read<T>(next_ - sizeof(T));
  }

  template <typename T> void append(const std::string &pattern, T value) {
    const int size = std::snprintf(nullptr, 0, pattern.c_str(), value);
    std::string piece(std::clamp<int64_t>(size, 0, k_longest_text) + 1, '\0');
    std::snprintf(piece.data(), piece.size(), pattern.c_str(), value);
    text.append(piece, 0, piece.size() - 1);
  }

  void convert(std::string_view opening, char kind) {
    std::string pattern;
    for (const char c : opening)
      if (c == '*')
        pattern += std::to_string(static_cast<int32_t>(take<uint32_t>()));
      else if (std::string_view("lzjt").find(c) == std::string_view::npos)
        pattern += c;
    const bool is_long = opening.find_first_of("lzjt") != std::string_view::npos;
    const auto is_among = [&](std::string_view kinds) { return kinds.find(kind) != kinds.npos; };
    if (is_among("diouxX") && is_long) {
      append(pattern + "ll" + kind, static_cast<unsigned long long>(take<uint64_t>()));
    } else if (is_among("diouxXc")) {
      append(pattern + kind, take<uint32_t>());
    } else if (is_among("fFeEgGaA")) {
      append(pattern + kind, std::bit_cast<double>(take<uint64_t>()));
    } else if (kind == 'p') {
      append(pattern + kind, reinterpret_cast<void *>(take<uint64_t>()));
    } else if (kind == 's') {
      const uint64_t address = take<uint64_t>();
      const size_t dot = pattern.find('.');
      const size_t most =
          dot == pattern.npos ? k_longest_text : std::strtoul(&pattern[dot + 1], nullptr, 10);
      append(pattern + kind, address == 0 ? "(null)" : call_.read_text(address, most).c_str());
    } else {
      text += kind == '%' ? "%" : std::string(opening) + kind;
    }
  }

  LaneCall &call_;
  uint64_t next_;
};

/// Unlike C's, it returns the number of arguments.
uint64_t call_vprintf(LaneCall &call) {
  if (call.arguments[0] == 0)
    return -1;
  Formatter formatter(call);
  formatter.format(call.read_text(call.arguments[0]));
  if (!call.has_failed)
    std::fwrite(formatter.text.data(), 1, formatter.text.size(), stdout);
  return formatter.arguments_taken;
}

uint64_t call_assertfail(LaneCall &call) {
  const std::string condition = call.read_text(call.arguments[0]);
  const std::string file = call.read_text(call.arguments[1]);
  const std::string function = call.read_text(call.arguments[3]);
  if (call.has_failed)
    return 0;
  const Dim3 block = call.warp.block_position(), thread = call.warp.thread_position(call.lane);
  std::fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
               file.c_str(), static_cast<unsigned>(call.arguments[2]), function.c_str(), block.x,
               block.y, block.z, thread.x, thread.y, thread.z, condition.c_str());
  return call.fail(Termination::Assertion, "An assertion failed.");
}

struct DriverFunction {
  std::string_view name;
  uint64_t (*call)(LaneCall &);
};

constexpr DriverFunction k_driver_functions[] = {{"malloc", call_malloc},
                                                 {"free", call_free},
                                                 {"vprintf", call_vprintf},
                                                 {"__assertfail", call_assertfail}};

size_t index_of_driver_function(std::string_view name) {
  return std::ranges::find(k_driver_functions, name, &DriverFunction::name) - k_driver_functions;
}

void run_driver_function(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.at(ip);
  if (!warp.take_turn())
    return warp.interrupt(ip, mask);
  const Frame &frame = warp.frame();
  const std::vector<Slot> &parameters = frame.routine->parameters;
  for (const unsigned lane : each_lane(mask)) {
    LaneCall call{warp, lane};
    for (size_t index = 0; index < std::min(parameters.size(), std::size(call.arguments)); ++index)
      std::memcpy(&call.arguments[index],
                  warp.private_memory(lane) + frame.base + parameters[index].offset,
                  std::min(parameters[index].size, 8U));
    const uint64_t result = k_driver_functions[ip->immediate].call(call);
    if (call.has_failed)
      return warp.interrupt(ip, mask);
    for (const Slot slot : frame.routine->results)
      std::memcpy(warp.private_memory(lane) + frame.base + slot.offset, &result,
                  std::min(slot.size, 8U));
  }
  // The core forgets a freed block's addresses only between slices.
  if (k_driver_functions[ip->immediate].call == call_free)
    return warp.pause(ip + 1, mask, Stop::Preempted);
  GRIDTEST_PTX_NEXT;
}

} // namespace

bool is_driver_function(std::string_view name) {
  return index_of_driver_function(name) < std::size(k_driver_functions);
}

void emit_driver_function(Decoder &decoder) {
  const size_t index = index_of_driver_function(decoder.routine().function->name);
  if (index < std::size(k_driver_functions))
    decoder.emit(run_driver_function).immediate = index;
  else
    emit_unsupported(decoder);
}

void DriverHeap::set_limit(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_ = bytes;
}

uint64_t DriverHeap::allocate(uint64_t size, unsigned device,
                              std::shared_ptr<const StackTrace> site) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Allocation> block;
  if (used_ <= limit_ && size <= limit_ - used_)
    block = memory().allocate(
        {.size = size, .devices = uint64_t{1} << device, .origin = std::move(site)});
  if (!block && size != 0 && !std::exchange(has_run_out_, true))
    std::fprintf(stderr, "the driver's heap has no room for %s; %s gives more\n",
                 count_of(size, "byte").c_str(),
                 environment().is_host_program ? "cudaLimitMallocHeapSize" : "--heap-size");
  if (!block)
    return 0;
  used_ += blocks_[block->base()] = align_up(size, k_block_alignment);
  return block->base();
}

bool DriverHeap::free(uint64_t address, std::shared_ptr<const StackTrace> site) {
  const std::lock_guard lock(mutex_);
  const auto block = blocks_.extract(address);
  used_ -= block ? block.mapped() : 0;
  return block && memory().release(address, std::move(site));
}

void DriverHeap::clear() {
  const std::lock_guard lock(mutex_);
  for (const auto &[address, size] : std::exchange(blocks_, {}))
    memory().release(address);
  used_ = 0;
}

} // namespace gridtest::simulator::ptx
