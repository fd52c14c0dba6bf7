// Values that only the running warp knows: special registers, and addresses in shared and private
// memory.
#include "simulator/core/block.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

struct Special {
  std::string_view name;
  uint64_t (*read)(PtxWarp &warp, unsigned lane);
  bool is_uniform = true;
};

using W = PtxWarp;
using u64 = uint64_t;

u64 dynamic_shared_bytes(W &warp, unsigned /*lane*/) { return warp.call().dynamic_shared_bytes; }
u64 total_shared_bytes(W &warp, unsigned /*lane*/) {
  return warp.call().program->resources(*warp.call().kernel).static_shared_bytes +
         warp.call().dynamic_shared_bytes;
}
u64 read_clock(W &warp, unsigned /*lane*/) { return warp.clock(); }

constexpr Special k_specials[] = {
    {"%tid.x", [](W &w, unsigned lane) -> u64 { return w.thread_position(lane).x; }, false},
    {"%tid.y", [](W &w, unsigned lane) -> u64 { return w.thread_position(lane).y; }, false},
    {"%tid.z", [](W &w, unsigned lane) -> u64 { return w.thread_position(lane).z; }, false},
    {"%ntid.x", [](W &w, unsigned) -> u64 { return w.launch().threads.x; }},
    {"%ntid.y", [](W &w, unsigned) -> u64 { return w.launch().threads.y; }},
    {"%ntid.z", [](W &w, unsigned) -> u64 { return w.launch().threads.z; }},
    {"%ctaid.x", [](W &w, unsigned) -> u64 { return w.block_position().x; }},
    {"%ctaid.y", [](W &w, unsigned) -> u64 { return w.block_position().y; }},
    {"%ctaid.z", [](W &w, unsigned) -> u64 { return w.block_position().z; }},
    {"%nctaid.x", [](W &w, unsigned) -> u64 { return w.launch().blocks.x; }},
    {"%nctaid.y", [](W &w, unsigned) -> u64 { return w.launch().blocks.y; }},
    {"%nctaid.z", [](W &w, unsigned) -> u64 { return w.launch().blocks.z; }},
    {"%laneid", [](W &, unsigned lane) -> u64 { return lane; }, false},
    {"%lanemask_eq", [](W &, unsigned lane) { return lane_bit(lane); }, false},
    {"%lanemask_lt", [](W &, unsigned lane) { return lowest_lanes(lane); }, false},
    {"%lanemask_le", [](W &, unsigned lane) { return lowest_lanes(lane + 1); }, false},
    {"%lanemask_ge", [](W &, unsigned lane) { return ~lowest_lanes(lane); }, false},
    {"%lanemask_gt", [](W &, unsigned lane) { return ~lowest_lanes(lane + 1); }, false},
    {"%warpid", [](W &w, unsigned) -> u64 { return w.index(); }},
    {"%nwarpid", [](W &, unsigned) -> u64 { return k_threads_per_multiprocessor / k_lanes; }},
    {"%smid", [](W &w, unsigned) { return w.block().number() % k_multiprocessors; }},
    {"%nsmid", [](W &, unsigned) -> u64 { return k_multiprocessors; }},
    {"%dynamic_smem_size", dynamic_shared_bytes},
    {"%envreg1", [](W &w, unsigned) { return w.call().workspace_address >> 32; }},
    {"%envreg2", [](W &w, unsigned) { return w.call().workspace_address & UINT32_MAX; }},
    {"%total_smem_size", total_shared_bytes},
    {"%aggr_smem_size", total_shared_bytes},
    {"%gridid", [](W &w, unsigned) { return w.call().number; }},
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%globaltimer", read_clock},
    {"%globaltimer_lo", read_clock},
    {"%clock_hi", [](W &w, unsigned) { return w.clock() >> 32; }},
    {"%globaltimer_hi", [](W &w, unsigned) { return w.clock() >> 32; }}};

/// By how their names start.
constexpr std::pair<std::string_view, unsigned> k_fixed_specials[] = {{"%cluster_cta", 0},
                                                                      {"%cluster_ncta", 1},
                                                                      {"%is_explicit_cluster", 0},
                                                                      {"%envreg", 0},
                                                                      {"%current_graph_exec", 0}};

template <typename E> void fill(E *row, Mask mask, E value) {
  if (mask == k_all_lanes)
    std::fill_n(row, k_lanes, value);
  else
    for (const unsigned lane : each_lane(mask))
      row[lane] = value;
}

template <typename E>
void run_special(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const Special &special = ip->data_as<Special>();
  E *row = ip->operands[0].in<E>(rows);
  if (special.is_uniform)
    fill<E>(row, mask, special.read(warp, 0));
  else
    for (const unsigned lane : each_lane(mask))
      row[lane] = special.read(warp, lane);
  GRIDTEST_PTX_NEXT;
}

/// Nearly every kernel reads %tid, and nearly every warp lies within the first row of its block.
template <bool IsX>
void run_thread_id(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const uint32_t first = warp.thread_number(0);
  if (mask != k_all_lanes || first + k_lanes > warp.block_threads().x) [[clang::musttail]]
    return run_special<uint32_t>(warp, ip, rows, mask);
  uint32_t *row = ip->operands[0].in<uint32_t>(rows);
  for (uint32_t lane = 0; lane < k_lanes; ++lane)
    row[lane] = IsX ? first + lane : 0;
  GRIDTEST_PTX_NEXT;
}

void run_shared_address(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  for (const auto &[variable, offset] : warp.call().shared_offsets)
    if (variable == ip->data)
      fill<u64>(ip->operands[0].in<u64>(rows), mask, offset + ip->immediate);
  GRIDTEST_PTX_NEXT;
}

void run_frame_address(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  fill<u64>(ip->operands[0].in<u64>(rows), mask, warp.frame().base + ip->immediate);
  GRIDTEST_PTX_NEXT;
}

void run_parameter_address(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  fill<u64>(ip->operands[0].in<u64>(rows), mask, warp.call().parameter_address + ip->immediate);
  GRIDTEST_PTX_NEXT;
}

Operand emit_read(Decoder &decoder, Handler handler, unsigned bytes, const void *data,
                  u64 immediate) {
  const Operand result = decoder.temporary(bytes);
  Instruction &step = decoder.emit(handler);
  step.operands[0] = result;
  step.data = data;
  step.immediate = immediate;
  return result;
}

} // namespace

Operand read_special(Decoder &decoder, std::string_view name, unsigned bytes) {
  if (name.starts_with(k_reserved_shared_register)) {
    const bool is_end = name.ends_with("end") || name.ends_with("cap");
    const Operand address = read_shared_address(decoder, reserved_shared_memory(),
                                                is_end ? reserved_shared_memory().size : 0);
    return bytes == 8 ? address : decoder.compute("cvt.u32.u64", {address});
  }
  // Every cluster here is one block.
  for (const auto &[of_cluster, of_block] :
       {std::pair("%clusterid", "%ctaid"), {"%nclusterid", "%nctaid"}})
    if (name.starts_with(of_cluster))
      return read_special(decoder, of_block + std::string(name.substr(std::strlen(of_cluster))),
                          bytes);
  const auto *special = std::ranges::find(k_specials, name, &Special::name);
  if (special == std::end(k_specials)) {
    const auto *fixed = std::ranges::find_if(
        k_fixed_specials, [&](const auto &row) { return name.starts_with(row.first); });
    if (fixed == std::end(k_fixed_specials))
      decoder.refuse();
    return decoder.constant(fixed != std::end(k_fixed_specials) ? fixed->second : 0, bytes);
  }
  const Handler run = bytes == 8                  ? run_special<u64>
                      : name == "%tid.x"          ? run_thread_id<true>
                      : name.starts_with("%tid.") ? run_thread_id<false>
                                                  : run_special<uint32_t>;
  return emit_read(decoder, run, bytes, special, 0);
}

Operand read_shared_address(Decoder &decoder, const Variable &variable, uint64_t offset) {
  return emit_read(decoder, run_shared_address, 8, &variable, offset);
}

Operand read_frame_address(Decoder &decoder, uint64_t offset, bool in_kernel_parameters) {
  return emit_read(decoder, in_kernel_parameters ? run_parameter_address : run_frame_address, 8,
                   nullptr, offset);
}

} // namespace gridtest::simulator::ptx
