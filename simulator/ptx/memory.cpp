// Loads, stores, parameters, and conversions between address spaces.
//
// Constant memory, and a kernel's parameters when their address is taken, are read-only global
// memory. A function's parameters are in private memory, which is where PTX puts them too when
// their address is taken.
#include "simulator/core/driver_support.h"
#include "simulator/core/findings.h"
#include "simulator/ptx/addresses.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// Whether a private access lies in the variables of one of the thread's frames.
[[gnu::always_inline]] inline bool is_on_stack(const Frame *frame, Access access,
                                               uint64_t address) {
  const uint64_t offset = access.space == Space::Generic ? address - k_private_aperture : address;
  while (offset < frame->base)
    frame = frame->parent;
  return offset >= frame->addressable_from && offset < frame->end &&
         offset + access.size <= frame->end;
}

void refuse_stack_access(PtxWarp &warp, const Instruction *ip, unsigned lane, uint64_t address) {
  const uint32_t offset = address;
  const Frame *frame = &warp.frame();
  while (frame->parent != nullptr && offset < frame->addressable_from)
    frame = frame->parent;
  const Object locals{0, frame->end - frame->addressable_from, ""};
  const int64_t distance = int64_t{static_cast<int32_t>(offset)} - frame->addressable_from;
  const auto size = static_cast<int64_t>(locals.size);
  const std::string where = distance < 0 ? count_of(-distance, "byte") + " before"
                            : distance < size
                                ? "it runs past the end of"
                                : count_of(distance - size, "byte") + " past the end of";
  warp.fault(ip, lane_bit(lane), Termination::BadPrivateAddress,
             "Invalid " + describe(ip->access) + ": " + where + " the local variables of '" +
                 demangled(std::string(frame->routine->function->name)) + "' (" +
                 count_of(locals.size, "byte") + ").");
}

/// Finds the bytes of the lanes in `mask`. If it returns false the step must return, having handed
/// back the `idle` lanes too.
[[gnu::always_inline]] inline bool locate(PtxWarp &warp, const Instruction *ip,
                                          const std::byte *rows, Mask mask, std::byte **places,
                                          Mask idle = 0) {
  const uint64_t *bases = ip->operands[0].in<uint64_t>(rows);
  const uint64_t offset = ip->immediate;
  uint64_t addresses[k_lanes];
  if (mask == 1)
    addresses[0] = bases[0] + offset;
  else
    for (unsigned lane = 0; lane < k_lanes; ++lane)
      addresses[lane] = bases[lane] + offset;
  warp.at(ip);
  if (is_private(ip->access.space, addresses[first_lane(mask)])) {
    Mask on_stack = 0;
    for (const unsigned lane : each_lane(mask)) {
      if (!is_private(ip->access.space, addresses[lane]))
        continue;
      on_stack |= lane_bit(lane);
      if (!is_on_stack(&warp.frame(), ip->access, addresses[lane])) {
        refuse_stack_access(warp, ip, lane, addresses[lane]);
        return false;
      }
    }
    if (warp.tracks_undefined())
      warp.move_on_stack(ip->access, on_stack, addresses);
  }
  if (!warp.locate(ip->access, mask, addresses, places)) {
    warp.interrupt(ip, mask | idle);
    return false;
  }
  if (ip->access.ordered && ip->access.kind != AccessKind::Store)
    warp.note_poll();
  return true;
}

template <typename T, AccessKind Kind>
[[gnu::always_inline]] inline void transfer(std::byte *place, Element<T> &element) {
  if constexpr (Kind == AccessKind::Load)
    element = to_element(load<T>(place));
  else
    store(place, static_cast<T>(element));
}

template <typename T, AccessKind Kind> struct Transfers {
  [[gnu::always_inline]] static bool move(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                          Mask mask, Mask idle = 0) {
    std::byte *places[k_lanes];
    if (!locate(warp, ip, rows, mask, places, idle))
      return false;
    for (unsigned index = 0; index < ip->count; ++index) {
      auto *row = ip->operands[k_first_value + index].in<Element<T>>(rows);
      const auto move_lane = [&](unsigned lane) {
        // Hardware demands this alignment, so `locate` has checked it.
        transfer<T, Kind>(std::assume_aligned<sizeof(T)>(places[lane] + index * sizeof(T)),
                          row[lane]);
      };
      if (mask == k_all_lanes)
#pragma clang loop unroll_count(8)
        for (unsigned lane = 0; lane < k_lanes; ++lane)
          move_lane(lane);
      else
        for (const unsigned lane : each_lane(mask))
          move_lane(lane);
    }
    return true;
  }

  static void plain(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
    if (move(warp, ip, rows, mask))
      GRIDTEST_PTX_NEXT;
  }

  GRIDTEST_VECTORIZED static void with_vectors(PtxWarp &warp, const Instruction *ip,
                                               std::byte *rows, Mask mask) {
    if (move(warp, ip, rows, mask))
      GRIDTEST_PTX_NEXT;
  }

  template <Space Where>
  GRIDTEST_VECTORIZED static void by_runs(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                          Mask mask) {
    const uint64_t *bases = ip->operands[0].in<uint64_t>(rows);
    Runs<k_lanes> runs;
    runs.stride = bases[1] - bases[0];
    for (size_t run = 0; run < runs.k_count; ++run)
      runs.addresses[run] = bases[run * k_run_lanes] + ip->immediate;
    warp.at(ip);
    if (mask != k_all_lanes || !runs.has_stride(bases, static_cast<uint16_t>(runs.stride)) ||
        !warp.try_locate({Where, Kind, ip->access.size, ip->access.alignment}, ip->access, runs))
        [[unlikely]]
      [[clang::musttail]] return with_vectors(warp, ip, rows, mask);
    if constexpr (Where == Space::Shared && Kind == AccessKind::Load && sizeof(T) == 4)
      warp.known_runs().remember<k_lanes>(bases, runs.stride);
#pragma clang loop unroll(disable)
    for (size_t index = 0; index < ip->count; ++index) {
      auto *row = ip->operands[k_first_value + index].in<Element<T>>(rows);
      if constexpr (Kind == AccessKind::Load)
        runs.template load<T>(index * sizeof(T), row);
      else
        runs.template store<T>(index * sizeof(T), row);
    }
    GRIDTEST_PTX_NEXT;
  }

  static void some_lanes(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
    const Mask used = mask & ip->data_as<Mask>();
    if (used == 0 || move(warp, ip, rows, used, mask & ~used))
      GRIDTEST_PTX_NEXT;
  }

  /// One value of one lane, with all that is known of the access as constants.
  template <Space Where>
  static void single(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
    constexpr Access k_access{Where, Kind, sizeof(T), sizeof(T), false};
    const uint64_t address = *ip->operands[0].in<uint64_t>(rows) + ip->immediate;
    std::byte *place = is_private(Where, address) && !is_on_stack(&warp.frame(), k_access, address)
                           ? nullptr
                           : warp.try_locate(k_access, 0, address);
    if (place == nullptr) [[unlikely]]
      [[clang::musttail]] return plain(warp, ip, rows, mask);
    transfer<T, Kind>(std::assume_aligned<sizeof(T)>(place),
                      *ip->operands[k_first_value].in<Element<T>>(rows));
    GRIDTEST_PTX_NEXT;
  }

  /// A parameter in the frame, by name. The decoder has checked its bounds.
  static void in_frame(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
    auto *row = ip->operands[k_first_value].in<Element<T>>(rows);
    const uint64_t offset = warp.frame().base + ip->immediate;
    for (const unsigned lane : each_lane(mask))
      transfer<T, Kind>(warp.private_memory(lane) + offset, row[lane]);
    GRIDTEST_PTX_NEXT;
  }

  static void in_kernel_parameters(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                   Mask mask) {
    const Element<T> value = to_element(load<T>(warp.call().parameters.data() + ip->immediate));
    auto *row = ip->operands[k_first_value].in<Element<T>>(rows);
    for (const unsigned lane : each_lane(mask))
      row[lane] = value;
    GRIDTEST_PTX_NEXT;
  }
};

template <unsigned Words, bool IsChecked>
GRIDTEST_VECTORIZED void load_known_runs(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                         Mask mask) {
  const auto row_for = [&](unsigned word) {
    return ip->operands[k_first_value + word].in<uint32_t>(rows);
  };
  if constexpr (IsChecked)
    warp.at(ip);
  if (mask != k_all_lanes || !warp.known_runs().load<k_lanes, IsChecked>(
                                 warp, ip->access, ip->operands[0].in<uint64_t>(rows),
                                 ip->immediate, Words, 4 * Words, row_for)) [[unlikely]]
    [[clang::musttail]] return Transfers<uint32_t, AccessKind::Load>::by_runs<Space::Shared>(
        warp, ip, rows, mask);
  GRIDTEST_PTX_NEXT;
}

/// By whether they are checked, and by half their number of words.
constexpr Handler k_known_loads[2][3] = {
    {load_known_runs<1, false>, load_known_runs<2, false>, load_known_runs<4, false>},
    {load_known_runs<1, true>, load_known_runs<2, true>, load_known_runs<4, true>}};

struct TransferSteps {
  Handler plain;
  Handler with_vectors;
  Handler by_runs[4]; ///< By `Space`, as is the next.
  Handler single[4];
  Handler in_frame;
  Handler in_kernel_parameters;
};

template <typename T, AccessKind Kind> constexpr TransferSteps steps_of() {
  using Made = Transfers<T, Kind>;
  return {Made::plain,
          Made::with_vectors,
          {Made::template by_runs<Space::Generic>, Made::template by_runs<Space::Global>,
           Made::template by_runs<Space::Shared>, Made::with_vectors},
          {Made::template single<Space::Generic>, Made::template single<Space::Global>,
           Made::template single<Space::Shared>, Made::template single<Space::Private>},
          Made::in_frame,
          Kind == AccessKind::Load ? Transfers<T, AccessKind::Load>::in_kernel_parameters
                                   : nullptr};
}

const TransferSteps &transfer_steps(Type type, AccessKind kind) {
  using enum AccessKind;
  static constexpr TransferSteps k_stores[] = {
      steps_of<uint8_t, Store>(), steps_of<uint16_t, Store>(), steps_of<uint32_t, Store>(),
      steps_of<uint64_t, Store>()};
  static constexpr TransferSteps k_loads[] = {
      steps_of<uint8_t, Load>(),  steps_of<uint16_t, Load>(), steps_of<uint32_t, Load>(),
      steps_of<uint64_t, Load>(), steps_of<int8_t, Load>(),   steps_of<int16_t, Load>()};
  const int size = std::countr_zero(type.bytes);
  return kind == Store ? k_stores[size] : k_loads[type.is_signed() && size < 2 ? size + 4 : size];
}

void decode_transfer(Decoder &decoder) {
  const AccessKind kind = decoder.opcode() == "st" ? AccessKind::Store : AccessKind::Load;
  const bool is_load = kind == AccessKind::Load;
  const bool is_wide = decoder.take("b128");
  const Type type = is_wide ? k_long : decoder.take_type();
  const unsigned count = is_wide ? 2 : decoder.take_vector();
  const Argument &address = decoder.argument(is_load ? 1 : 0);
  const bool is_parameter = !decoder.take_any({"param", "param::entry", "param::func"}).empty();
  const bool is_kernel = decoder.routine().function->is_kernel;
  const auto size = static_cast<uint8_t>(count * type.bytes);
  Ordering ordering = take_ordering(decoder);
  // Loads that bypass the first cache are how older libraries poll.
  if (is_load && !decoder.take_any({"cg", "cv"}).empty() && ordering.strength == Strength::Plain)
    ordering.strength = Strength::Polling;

  Instruction step;
  step.access = {is_parameter ? (is_kernel ? Space::Global : Space::Private) : take_space(decoder),
                 kind, size, size, ordering.strength != Strength::Plain};
  step.access.ordering = ordering;
  decoder.expect_arguments(2 + take_cache_hints(decoder));
  const bool is_named =
      is_parameter && address.parts.size() == 1 && address.parts[0].kind == Argument::Kind::Local;
  if (!is_named)
    take_address(decoder, address, step);
  std::vector<Operand> values;
  for (const Argument &element : decoder.elements(decoder.argument(is_load ? 0 : 1), count))
    values.push_back(is_load ? decoder.destination(element, type) : decoder.source(element, type));
  if (!is_named)
    return emit_transfer(decoder, step, type, values);

  const TransferSteps &steps = transfer_steps(type, kind);
  const Slot slot = decoder.slot_of(address.parts[0]);
  const Handler handler =
      decoder.is_kernel_parameter(address.parts[0]) ? steps.in_kernel_parameters : steps.in_frame;
  if (handler == nullptr || address.literal.bits >= slot.size ||
      size > slot.size - address.literal.bits)
    return decoder.refuse();
  for (unsigned index = 0; index < values.size(); ++index) {
    Instruction &part = decoder.emit(handler);
    part.immediate = slot.offset + address.literal.bits + index * type.bytes;
    part.operands[k_first_value] = values[index];
  }
}

void decode_address_conversion(Decoder &decoder) {
  const bool to_space = decoder.take("to");
  const Space space = decoder.take_any({"param", "param::entry"}).empty() ? take_space(decoder)
                      : decoder.routine().function->is_kernel             ? Space::Global
                                                                          : Space::Private;
  const Type type = decoder.take_type();
  decoder.expect_arguments(2);
  if (type.bytes != 8 || space == Space::Generic)
    return decoder.refuse();
  Operand from = decoder.source(decoder.argument(1), type);
  // A shared address that is a little before the first variable must stay in its aperture.
  if (!to_space && space == Space::Shared)
    from = decoder.compute("and.b64", {from, decoder.constant(UINT32_MAX, 8)});
  decoder.apply(to_space ? "sub.u64" : "add.u64", decoder.destination(decoder.argument(0), type),
                {from, decoder.constant(aperture_of(space), 8)});
}

Space space_at(uint64_t address) {
  return address >> 32 == k_shared_aperture >> 32 ? Space::Shared
         : is_private(Space::Generic, address)    ? Space::Private
                                                  : Space::Global;
}

void run_space_test(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  for (const unsigned lane : each_lane(mask)) {
    const uint64_t address = ip->operands[1].in<uint64_t>(rows)[lane];
    bool matches = space_at(address) == ip->access.space;
    if (matches && ip->access.space == Space::Global) {
      const std::shared_ptr<Allocation> allocation = memory().find(address);
      const bool is_constant = allocation && allocation->request().read_only_bytes != 0 &&
                               allocation->base() != warp.call().parameter_address;
      matches = is_constant == (ip->immediate != 0);
    }
    ip->operands[0].in<uint32_t>(rows)[lane] = matches ? 1 : 0;
  }
  GRIDTEST_PTX_NEXT;
}

void decode_space_test(Decoder &decoder) {
  Instruction step;
  step.immediate = decoder.take("const") ? 1 : 0;
  step.access.space = step.immediate != 0 ? Space::Global : take_space(decoder);
  decoder.expect_arguments(2);
  step.operands[1] = decoder.source(decoder.argument(1), k_long);
  step.operands[0] = decoder.destination(decoder.argument(0), k_predicate);
  emit_as(decoder, run_space_test, step);
}

void run_fence(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.fenced(mask, ip->access.ordering);
  GRIDTEST_PTX_NEXT;
}

void decode_fence(Decoder &decoder) {
  // A copy that is issued reads its source at once, so no proxy sees older bytes than another.
  const bool is_of_proxies = decoder.take("proxy");
  while (!decoder.take_any({"sc", "gl", "async", "alias", "mbarrier_init", "global", "shared::cta"})
              .empty()) {
  }
  Ordering fence = take_ordering(decoder);
  if (fence.strength == Strength::Plain)
    fence.acquires = fence.releases = fence.scope;
  // A fence that stands for an atomic's order is no more than that order.
  if (!decoder.is_checked() || is_of_proxies || decoder.fact().role == Role::Atomic)
    return;
  decoder.emit(run_fence).access.ordering =
      decoder.fact().role == Role::Fence ? fence_of(decoder.fact()) : fence;
}

void decode_prefetch(Decoder &decoder) {
  take_space(decoder);
  take_cache_hints(decoder);
  decoder.take_any({"L1", "L2"});
}

/// A policy is opaque, and only ever a hint.
void decode_policy(Decoder &decoder) {
  decoder.take_rest();
  decoder.apply("mov.b64", decoder.destination(decoder.argument(0), k_long),
                {decoder.constant(0, 8)});
}

/// A launch here starts only when the one before it in its stream has ended.
void decode_dependency(Decoder &decoder) {
  if (decoder.take_any({"wait", "launch_dependents"}).empty())
    decoder.refuse();
}

constexpr Family k_memory_families[] = {
    {"ld", decode_transfer},
    {"createpolicy", decode_policy},
    {"applypriority", decode_prefetch},
    {"griddepcontrol", decode_dependency},
    {"ldu", decode_transfer},
    {"st", decode_transfer},
    {"cvta", decode_address_conversion},
    {"fence", decode_fence},
    {"membar", decode_fence},
    {"isspacep", decode_space_test},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
};

} // namespace

bool locate_lanes(PtxWarp &warp, const Instruction *ip, const std::byte *rows, Mask mask,
                  std::byte **places) {
  return locate(warp, ip, rows, mask, places);
}

void emit_transfer(Decoder &decoder, Instruction step, Type type, std::span<const Operand> values,
                   Mask lanes) {
  constexpr size_t k_most = Instruction::k_operands - k_first_value;
  const TransferSteps &steps = transfer_steps(type, step.access.kind);
  const bool is_simple =
      decoder.mode() == Mode::Single && values.size() == 1 && !step.access.ordered;
  apply_facts(decoder, step.access);
  Handler handler = is_simple ? steps.single[static_cast<int>(step.access.space)]
                    : host_has_vectors() && !decoder.is_single() ? steps.with_vectors
                                                                 : steps.plain;
  if (handler == steps.with_vectors && !step.access.ordered)
    handler = steps.by_runs[static_cast<int>(step.access.space)];
  if (handler == Transfers<uint32_t, AccessKind::Load>::by_runs<Space::Shared> &&
      step.access.alignment == 4 * values.size() && std::has_single_bit(values.size()) &&
      values.size() <= k_most)
    handler = k_known_loads[decoder.is_checked()][values.size() / 2];
  if (lanes != k_all_lanes) {
    handler = step.access.writes() ? Transfers<uint32_t, AccessKind::Store>::some_lanes
                                   : Transfers<uint32_t, AccessKind::Load>::some_lanes;
    step.data = decoder.own(lanes);
  }
  // A load may overwrite its own address.
  if (values.size() > k_most)
    step.operands[0] = decoder.compute("mov.b64", {step.operands[0]});
  for (; !values.empty(); values = values.subspan(step.count)) {
    step.count = std::min(values.size(), k_most);
    step.access.size = step.count * type.bytes;
    std::ranges::copy(values.first(step.count), step.operands + k_first_value);
    emit_as(decoder, handler, step);
    step.immediate += step.access.alignment = step.access.size;
  }
}

void PtxWarp::stored_bytes(unsigned lane, std::span<std::byte, 64> bytes) const {
  if (current_->count == 0) {
    std::ranges::copy(copies_.landing->bytes, bytes.begin());
    return;
  }
  const unsigned size = current_->access.size / current_->count;
  for (unsigned index = 0; index < current_->count; ++index) {
    const Operand row = current_->operands[k_first_value + index];
    const uint64_t value =
        size == 8 ? row.in<uint64_t>(frame_->rows)[lane] : row.in<uint32_t>(frame_->rows)[lane];
    std::memcpy(&bytes[index * size], &value, sizeof value);
  }
}

std::span<const Family> memory_families() { return k_memory_families; }

} // namespace gridtest::simulator::ptx
