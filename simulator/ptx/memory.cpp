// Loads, stores, atomics, mbarriers, parameters, and conversions between address spaces.
//
// Constant memory, and a kernel's parameters when their address is taken, are read-only global
// memory. A function's parameters are in private memory, which is where PTX puts them too when
// their address is taken.
#include "simulator/core/atomics.h"
#include "simulator/core/driver_support.h"
#include "simulator/core/findings.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// The address is the first operand; the values of a vector follow.
constexpr unsigned k_first_value = 1;

bool is_private(Space space, uint64_t address) {
  return space == Space::Private ||
         (space == Space::Generic && address >> 32 == k_private_aperture >> 32);
}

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

/// Finds every lane's bytes. If it returns false the step must return.
[[gnu::always_inline]] inline bool locate(PtxWarp &warp, const Instruction *ip,
                                          const std::byte *rows, Mask mask, std::byte **places) {
  const uint64_t *bases = ip->operands[0].in<uint64_t>(rows);
  const uint64_t offset = ip->immediate;
  uint64_t addresses[k_lanes];
  if (mask == 1)
    addresses[0] = bases[0] + offset;
  else
    for (unsigned lane = 0; lane < k_lanes; ++lane)
      addresses[lane] = bases[lane] + offset;
  if (is_private(ip->access.space, addresses[first_lane(mask)]))
    for (const unsigned lane : each_lane(mask))
      if (is_private(ip->access.space, addresses[lane]) &&
          !is_on_stack(&warp.frame(), ip->access, addresses[lane])) {
        refuse_stack_access(warp, ip, lane, addresses[lane]);
        return false;
      }
  warp.at(ip);
  if (!warp.locate(ip->access, mask, addresses, places)) {
    warp.interrupt(ip, mask);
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
                                          Mask mask) {
    std::byte *places[k_lanes];
    if (!locate(warp, ip, rows, mask, places))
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

struct TransferSteps {
  Handler plain;
  Handler with_vectors;
  Handler single[4];
  Handler in_frame;
  Handler in_kernel_parameters;
};

template <typename T, AccessKind Kind> constexpr TransferSteps steps_of() {
  using Made = Transfers<T, Kind>;
  return {Made::plain,
          Made::with_vectors,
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

/// Takes the state space, if there is one.
Space take_space(Decoder &decoder) {
  if (!decoder.take_any({"global", "const"}).empty())
    return Space::Global;
  if (!decoder.take_any({"shared", "shared::cta"}).empty())
    return Space::Shared;
  return decoder.take("local") ? Space::Private : Space::Generic;
}

/// Every access is sequentially consistent here, so these only say that it synchronises.
bool take_ordering(Decoder &decoder) {
  decoder.take("mmio");
  decoder.take_any({"cta", "cluster", "gpu", "sys"});
  return !decoder.take_any({"volatile", "relaxed", "acquire", "release", "acq_rel"}).empty();
}

/// Cache hints change no result. Returns how many operands they add.
unsigned take_cache_hints(Decoder &decoder) {
  while (!decoder
              .take_any({"weak",
                         "nc",
                         "ca",
                         "cg",
                         "cs",
                         "lu",
                         "cv",
                         "wb",
                         "wt",
                         "L1::evict_normal",
                         "L1::evict_unchanged",
                         "L1::evict_first",
                         "L1::evict_last",
                         "L1::no_allocate",
                         "L2::evict_normal",
                         "L2::evict_first",
                         "L2::evict_last",
                         "L2::64B",
                         "L2::128B",
                         "L2::256B"})
              .empty()) {
  }
  return decoder.take("L2::cache_hint") ? 1 : 0;
}

uint64_t aperture_of(Space space) {
  return space == Space::Shared    ? k_shared_aperture
         : space == Space::Private ? k_private_aperture
                                   : 0;
}

Space space_of(const Decoder &decoder, const Argument &name) {
  if ((name.kind != Argument::Kind::Variable && name.kind != Argument::Kind::Local) ||
      decoder.is_kernel_parameter(name))
    return Space::Global;
  const StateSpace space =
      (name.kind == Argument::Kind::Local ? decoder.body().variables
                                          : decoder.program().module().variables)[name.index]
          .space;
  return space == StateSpace::Shared  ? Space::Shared
         : space > StateSpace::Shared ? Space::Private
                                      : Space::Global;
}

/// Fills in a step's address and access. `step` is not yet emitted.
void take_address(Decoder &decoder, const Argument &address, Instruction &step) {
  if (address.kind != Argument::Kind::Address || address.parts.size() != 1)
    return decoder.refuse();
  const Argument &base = address.parts[0];
  step.immediate = address.literal.bits;
  if (decoder.register_bytes(base) == 4)
    step.operands[0] = decoder.compute("cvt.u64.s32", {decoder.source(base, type_of<int32_t>())});
  else
    step.operands[0] = decoder.source(base, k_long);
  if (step.access.space == Space::Generic)
    step.immediate += aperture_of(space_of(decoder, base));
}

void emit_as(Decoder &decoder, Handler handler, Instruction step) {
  step.run = handler;
  step.statement = &decoder.statement();
  decoder.emit(handler) = step;
}

void decode_transfer(Decoder &decoder) {
  const AccessKind kind = decoder.opcode() == "st" ? AccessKind::Store : AccessKind::Load;
  const bool is_load = kind == AccessKind::Load;
  const Type type = decoder.take_type();
  const unsigned count = decoder.take("v2") ? 2 : decoder.take("v4") ? 4 : 1;
  const Argument &address = decoder.argument(is_load ? 1 : 0);
  const bool is_parameter = !decoder.take_any({"param", "param::entry", "param::func"}).empty();
  const bool is_kernel = decoder.routine().function->is_kernel;
  const auto size = static_cast<uint8_t>(count * type.bytes);
  // Loads that bypass the first cache are how older libraries poll.
  const bool polls = is_load && !decoder.take_any({"cg", "cv"}).empty();

  Instruction step;
  step.access = {is_parameter ? (is_kernel ? Space::Global : Space::Private) : take_space(decoder),
                 kind, size, size, take_ordering(decoder) || polls};
  step.count = count;
  decoder.expect_arguments(2 + take_cache_hints(decoder));
  const bool is_named =
      is_parameter && address.parts.size() == 1 && address.parts[0].kind == Argument::Kind::Local;
  if (!is_named)
    take_address(decoder, address, step);
  Operand *value = step.operands + k_first_value;
  for (const Argument &element : decoder.elements(decoder.argument(is_load ? 0 : 1), count))
    *value++ = is_load ? decoder.destination(element, type) : decoder.source(element, type);

  const TransferSteps &steps = transfer_steps(type, kind);
  if (!is_named) {
    const bool is_simple = decoder.is_single() && count == 1 && !step.access.ordered;
    return emit_as(decoder,
                   is_simple ? steps.single[static_cast<int>(step.access.space)]
                   : host_has_vectors() && !decoder.is_single() ? steps.with_vectors
                                                                : steps.plain,
                   step);
  }
  const Slot slot = decoder.slot_of(address.parts[0]);
  const Handler handler =
      decoder.is_kernel_parameter(address.parts[0]) ? steps.in_kernel_parameters : steps.in_frame;
  if (handler == nullptr || address.literal.bits >= slot.size ||
      size > slot.size - address.literal.bits)
    return decoder.refuse();
  for (unsigned index = 0; index < count; ++index) {
    Instruction &part = decoder.emit(handler);
    part.immediate = slot.offset + address.literal.bits + index * type.bytes;
    part.operands[k_first_value] = step.operands[k_first_value + index];
  }
}

/// The new value of an atomic's word, from the old one and two operands.
using Change = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

template <typename T>
void run_atomic(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  {
    for (const unsigned lane : each_lane(mask))
      if (is_private(ip->access.space, ip->operands[0].in<uint64_t>(rows)[lane] + ip->immediate))
        return warp.fault(ip, lane_bit(lane), Termination::BadPrivateAddress,
                          "Invalid " + describe(ip->access) +
                              ": it is on the thread's stack, where PTX has no atomics.");
    std::byte *places[k_lanes];
    if (!locate(warp, ip, rows, mask, places))
      return;
    const Change change = ip->data_as<Change>();
    for (const unsigned lane : each_lane(mask)) {
      const Element<T> b = ip->operands[2].in<Element<T>>(rows)[lane];
      const Element<T> c = ip->operands[3].in<Element<T>>(rows)[lane];
      ip->operands[1].in<Element<T>>(rows)[lane] =
          update<T>(places[lane], [&](T old) { return change(old, b, c); });
    }
  }
  GRIDTEST_PTX_NEXT;
}

template <typename T, typename Meaning> constexpr Change change_of(Meaning /*meaning*/) {
  return [](uint64_t old, uint64_t b, uint64_t c) -> uint64_t {
    if constexpr (std::is_invocable_v<Meaning, T, T>)
      return to_element(static_cast<T>(Meaning()(from_element<T>(old), from_element<T>(b))));
    else
      return Meaning()(static_cast<T>(old), static_cast<T>(b), static_cast<T>(c));
  };
}

struct Atomic {
  std::string_view name;
  std::string_view types;
  Change change;
};

constexpr Atomic k_atomics[] = {
    {"add", " u32 s32 u64 s64 ", change_of<uint64_t>(atomics::add)},
    {"and", " b32 b64 ", change_of<uint64_t>(atomics::bit_and)},
    {"or", " b32 b64 ", change_of<uint64_t>(atomics::bit_or)},
    {"xor", " b32 b64 ", change_of<uint64_t>(atomics::bit_xor)},
    {"exch", " b32 b64 ", change_of<uint64_t>(atomics::exchange)},
    {"cas", " b16 ", change_of<uint16_t>(atomics::if_swap)},
    {"cas", " b32 b64 ", change_of<uint64_t>(atomics::if_swap)},
    {"min", " u32 u64 ", change_of<uint64_t>(atomics::least)},
    {"max", " u32 u64 ", change_of<uint64_t>(atomics::most)},
    {"min", " s32 ", change_of<int32_t>(atomics::least)},
    {"max", " s32 ", change_of<int32_t>(atomics::most)},
    {"min", " s64 ", change_of<int64_t>(atomics::least)},
    {"max", " s64 ", change_of<int64_t>(atomics::most)},
    {"inc", " u32 ", change_of<uint32_t>(atomics::increment)},
    {"dec", " u32 ", change_of<uint32_t>(atomics::decrement)},
    {"add", " f32 ", change_of<float>([](float a, float b) {
       return flush_denormal(flush_denormal(a) + flush_denormal(b));
     })},
    {"add", " f64 ", change_of<double>(atomics::add)},
    {"add", " f16 f16x2 ",
     change_of<uint32_t>(atomics::add_halves<half_to_float, to_half, 0x7fff>)},
    {"add", " bf16 bf16x2 ",
     change_of<uint32_t>(atomics::add_halves<bfloat_to_float, to_bfloat, 0x7fff>)}};

/// Unlike global memory, shared memory keeps denormals.
constexpr Change k_shared_float_add = change_of<float>(atomics::add);

void decode_atomic(Decoder &decoder) {
  const size_t first = decoder.opcode() == "atom" ? 1 : 0;
  const Type type = decoder.take_type();
  const std::string spaced = " " + std::string(type.name) + " ";
  const auto *atomic = std::ranges::find_if(k_atomics, [&](const Atomic &row) {
    return row.types.find(spaced) != std::string_view::npos && decoder.take(row.name);
  });
  if (atomic == std::end(k_atomics))
    return decoder.refuse();
  take_ordering(decoder);
  decoder.take("noftz");
  const bool compares = atomic->name == "cas";
  decoder.expect_arguments(first + (compares ? 3 : 2) + take_cache_hints(decoder));

  Instruction step;
  step.access = {take_space(decoder), AccessKind::Update, type.bytes, type.bytes, true};
  take_address(decoder, decoder.argument(first), step);
  const bool keeps_denormals = type.name == "f32" && step.access.space == Space::Shared;
  step.data = static_cast<const void *>(keeps_denormals ? &k_shared_float_add : &atomic->change);
  step.operands[2] = decoder.source(decoder.argument(first + 1), type);
  step.operands[3] =
      compares ? decoder.source(decoder.argument(first + 2), type) : step.operands[2];
  step.operands[1] =
      first == 1 ? decoder.destination(decoder.argument(0), type) : decoder.temporary(type.bytes);
  emit_as(decoder,
          type.bytes == 8   ? run_atomic<uint64_t>
          : type.bytes == 4 ? run_atomic<uint32_t>
                            : run_atomic<uint16_t>,
          step);
}

/// An mbarrier is an opaque word. Here it holds the phase's parity in the top bit, the arrivals
/// that each phase expects in the rest of the upper half, and those still pending in the lower
/// half.
constexpr uint64_t k_phase_bit = uint64_t{1} << 63;

template <bool Drops> uint64_t arrive(uint64_t old, uint64_t count, uint64_t may_complete) {
  const uint64_t upper = (old >> 32) - (Drops ? count : 0);
  const auto pending = static_cast<uint32_t>(old - count);
  if (pending != 0 || may_complete == 0)
    return upper << 32 | pending;
  return (upper << 32 ^ k_phase_bit) | (upper & INT32_MAX);
}

constexpr Change k_arrive = arrive<false>, k_arrive_and_drop = arrive<true>;

void decode_mbarrier(Decoder &decoder) {
  const std::string_view action =
      decoder.take_any({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"});
  if (action.empty() || !decoder.take("b64"))
    return decoder.refuse();
  take_ordering(decoder);
  const size_t arguments = decoder.statement().arguments.size();
  const auto widened = [&](size_t index) {
    return decoder.compute("cvt.u64.u32",
                           {decoder.source(decoder.argument(index), type_of<uint32_t>())});
  };
  const bool is_store = action.starts_with("in"), arrives = action.starts_with("arrive");
  const AccessKind kind = is_store  ? AccessKind::Store
                          : arrives ? AccessKind::Update
                                    : AccessKind::Load;
  Instruction step;
  step.access = {take_space(decoder), kind, 8, 8, !is_store};
  step.count = 1;
  take_address(decoder, decoder.argument(is_store ? 0 : 1), step);
  Operand &word = step.operands[k_first_value];

  if (is_store) {
    decoder.expect_arguments(action == "init" ? 2 : 1);
    word = action == "init"
               ? decoder.compute("mul.lo.u64", {widened(1), decoder.constant(0x100000001, 8)})
               : decoder.constant(0, 8);
    return emit_as(decoder, transfer_steps(k_long, kind).plain, step);
  }
  if (arrives) {
    decoder.expect_arguments(arguments == 2 ? 2 : 3);
    step.data = static_cast<const void *>(action == "arrive" ? &k_arrive : &k_arrive_and_drop);
    step.operands[2] = arguments == 2 ? decoder.constant(1, 8) : widened(2);
    step.operands[3] = decoder.constant(decoder.take("noComplete") ? 0 : 1, 8);
    word = decoder.destination(decoder.argument(0), k_long);
    return emit_as(decoder, run_atomic<uint64_t>, step);
  }
  // The phase that is waited for is over once the parity is another. A try may give up at once.
  decoder.expect_arguments(action == "try_wait" && arguments == 4 ? 4 : 3);
  const Operand awaited = decoder.take("parity")
                              ? decoder.compute("shl.b64", {widened(2), decoder.constant(63)})
                              : decoder.source(decoder.argument(2), k_long);
  word = decoder.temporary(8);
  emit_as(decoder, transfer_steps(k_long, kind).plain, step);
  decoder.apply("setp.lt.s64", decoder.destination(decoder.argument(0), k_predicate),
                {decoder.compute("xor.b64", {word, awaited}), decoder.constant(0, 8)});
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
  // Every cluster here is one block.
  step.access.space = step.immediate != 0               ? Space::Global
                      : decoder.take("shared::cluster") ? Space::Shared
                                                        : take_space(decoder);
  decoder.expect_arguments(2);
  step.operands[1] = decoder.source(decoder.argument(1), k_long);
  step.operands[0] = decoder.destination(decoder.argument(0), k_predicate);
  emit_as(decoder, run_space_test, step);
}

void decode_fence(Decoder &decoder) {
  decoder.take_any({"sc", "gl"});
  take_ordering(decoder);
}

void decode_prefetch(Decoder &decoder) {
  take_space(decoder);
  take_cache_hints(decoder);
  decoder.take_any({"L1", "L2"});
}

constexpr Family k_memory_families[] = {
    {"ld", decode_transfer},         {"ldu", decode_transfer},
    {"st", decode_transfer},         {"atom", decode_atomic},
    {"red", decode_atomic},          {"cvta", decode_address_conversion},
    {"fence", decode_fence},         {"membar", decode_fence},
    {"isspacep", decode_space_test}, {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},  {"mbarrier", decode_mbarrier}};

} // namespace

uint64_t PtxWarp::stored_value(unsigned lane) const {
  const unsigned bits = 8 * current_->access.size / current_->count;
  uint64_t digest = 0;
  for (unsigned index = 0; index < current_->count; ++index) {
    const Operand row = current_->operands[k_first_value + index];
    const uint64_t value = bits == 64 ? row.in<uint64_t>(frame_->rows)[lane]
                                      : row.in<uint32_t>(frame_->rows)[lane] & lowest_lanes(bits);
    digest = (digest * (index * bits < 64 ? 1 : 31)) ^ value << (index * bits % 64);
  }
  return digest;
}

std::span<const Family> memory_families() { return k_memory_families; }

} // namespace gridtest::simulator::ptx
