// Atomic updates of global, shared and private memory. Lanes take their turns from the lowest up.
#include "simulator/core/atomics.h"
#include "simulator/amdgcn/dispatch.h"
#include "simulator/amdgcn/transfer.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

template <typename T, typename F>
constexpr Atomic atomic(std::string_view names, F, bool crosses_pcie = false) {
  const auto change = [](u64 old, u64 data, u64 second) -> u64 {
    if constexpr (std::is_invocable_v<F, T, T>)
      return to_bits<T>(F{}(from_bits<T>(old), from_bits<T>(data)));
    else
      return to_bits<T>(F{}(from_bits<T>(old), from_bits<T>(data), from_bits<T>(second)));
  };
  return {names, sizeof(T), change, crosses_pcie};
}

using namespace atomics;

constexpr Atomic k_atomics[] = {
    atomic<u32>("swap swap_b32 wrxchg_b32 storexchg_b32", exchange, true),
    atomic<u64>("swap_x2 swap_b64 wrxchg_b64 storexchg_b64", exchange, true),
    atomic<u32>("cmpswap cmpswap_b32 cmpstore_b32", swap_if, true),
    atomic<u64>("cmpswap_x2 cmpswap_b64 cmpstore_b64", swap_if, true),
    // gfx9's LDS instruction has the comparand first.
    atomic<u32>("cmpst_b32", if_swap),
    atomic<u64>("cmpst_b64", if_swap),
    atomic<u32>("add add_u32", add, true),
    atomic<u64>("add_x2 add_u64", add, true),
    atomic<u32>("sub sub_u32", subtract),
    atomic<u64>("sub_x2 sub_u64", subtract),
    atomic<u32>("rsub_u32", subtract_from),
    atomic<u64>("rsub_u64", subtract_from),
    atomic<u32>("csub csub_u32 sub_clamp_u32",
                [](u32 old, u32 a) { return old - std::min(old, a); }),
    atomic<u32>("cond_sub_u32", [](u32 old, u32 a) { return old >= a ? old - a : old; }),
    atomic<i32>("smin min_i32", least),
    atomic<i64>("smin_x2 min_i64", least),
    atomic<u32>("umin min_u32", least),
    atomic<u64>("umin_x2 min_u64", least),
    atomic<i32>("smax max_i32", most),
    atomic<i64>("smax_x2 max_i64", most),
    atomic<u32>("umax max_u32", most),
    atomic<u64>("umax_x2 max_u64", most),
    atomic<u32>("and and_b32", bit_and),
    atomic<u64>("and_x2 and_b64", bit_and),
    atomic<u32>("or or_b32", bit_or),
    atomic<u64>("or_x2 or_b64", bit_or),
    atomic<u32>("xor xor_b32", bit_xor),
    atomic<u64>("xor_x2 xor_b64", bit_xor),
    atomic<u32>("mskor_b32", mask_or),
    atomic<u64>("mskor_b64", mask_or),
    atomic<u32>("inc inc_u32", increment),
    atomic<u64>("inc_x2 inc_u64", increment),
    atomic<u32>("dec dec_u32", decrement),
    atomic<u64>("dec_x2 dec_u64", decrement),
    atomic<f32>("add_f32", add),
    atomic<f64>("add_f64", add),
    atomic<f32>("min_f32 min_num_f32 fmin", least_number),
    atomic<f64>("min_f64 min_num_f64 fmin_x2", least_number),
    atomic<f32>("max_f32 max_num_f32 fmax", most_number),
    atomic<f64>("max_f64 max_num_f64 fmax_x2", most_number),
    atomic<u32>("pk_add_f16", add_halves<half_to_float, to_half>),
    atomic<u32>("pk_add_bf16", add_halves<bfloat_to_float, to_bfloat>),
};

template <typename T>
u64 update_lane(Wave &wave, const Step &step, unsigned lane, std::byte *place) {
  const u64 data = wave.read64(step.source[2], lane);
  const u64 second = wave.read64(step.source[3], lane);
  return update<T>(place, [&](T old) { return step.function(old, data, second); });
}

template <bool k_crosses_pcie> const Step *update_all(Wave &wave, const Step &step, unsigned) {
  u64 addresses[k_max_lanes];
  std::byte *places[k_max_lanes];
  LaneMask private_lanes = 0;
  if (!locate_all(wave, step, addresses, places, private_lanes))
    return wave.interrupted(step);
  const unsigned bytes = step.access.size;
  for (const unsigned lane : each_lane(wave.active)) {
    alignas(8) std::byte copy[8];
    const bool is_copied = has_lane(private_lanes, lane);
    if (is_copied && bytes == 8)
      return wave.pause(&step, wave.fail(Termination::BadPrivateAddress, lane,
                                         "Invalid atomic update of 8 bytes: it is on the thread's "
                                         "stack, where only those of 4 bytes work."));
    // Only host memory is kept at its own address.
    if (!k_crosses_pcie && !is_copied && !wave.dispatch.platform().has_all_host_atomics &&
        reinterpret_cast<uintptr_t>(places[lane]) == addresses[lane])
      return wave.pause(&step, wave.fail(Termination::Misaligned, lane,
                                         "This atomic operation does not work on host memory: PCIe "
                                         "carries only add, exchange and compare-exchange."));
    if (is_copied)
      wave.scratch.read(lane, static_cast<u32>(addresses[lane]), copy, bytes);
    const u64 old =
        (bytes == 8 ? update_lane<u64> : update_lane<u32>)(wave, step, lane,
                                                           is_copied ? copy : places[lane]);
    if (is_copied)
      wave.scratch.write(lane, static_cast<u32>(addresses[lane]), copy, bytes);
    wave.write64(step.result, lane, old);
  }
  return &step + 1;
}

} // namespace

const Atomic *find_atomic(std::string_view name) {
  strip_prefix(name, "atomic_");
  std::string operation(name);
  if (const size_t suffix = operation.find("_rtn"); suffix != std::string::npos)
    operation.erase(suffix, 4);
  const auto *row = std::ranges::find_if(
      k_atomics, [&](const Atomic &each) { return has_word(each.names, operation); });
  return row == std::end(k_atomics) ? nullptr : row;
}

void translate_atomic(Translation &x, const Atomic &atomic, Space space) {
  const size_t count = x.statement.operands.size();
  const bool returns = space == Space::Shared
                           ? x.statement.mnemonic.find("_rtn") != std::string_view::npos
                           : count == (space == Space::Global ? 4 : 3);
  const size_t first = returns ? 1 : 0;
  const MemoryOperand address(x, space, first);
  emit_atomic(x, atomic, address, returns ? x.target(0) : Location{}, x.source(first + 1),
              space == Space::Shared && first + 2 < count ? std::optional(x.source(first + 2))
                                                          : std::nullopt);
}

void emit_atomic(Translation &x, const Atomic &atomic, const MemoryOperand &address,
                 Location result, Location data, std::optional<Location> second) {
  const unsigned words = atomic.bytes / 4;
  if (!second && atomic.names.starts_with("cmpswap"))
    second = x.following(data, words, words == 2);
  const Handler handler =
      atomic.crosses_pcie ? chained<update_all<true>> : chained<update_all<false>>;
  x.track_access(address.vector, data, words);
  address
      .emit(x, handler, handler, AccessKind::Update, atomic.bytes, result, data,
            second.value_or(Location{}))
      .function = atomic.change;
  x.track_definition(result, words);
}

} // namespace gridtest::simulator::amdgcn
