// `atom` and `red`. In a vector each element is atomic by itself.
#include "simulator/core/atomics.h"
#include "gridtest/protocol/coverage.h"
#include "simulator/core/driver_support.h"
#include "simulator/ptx/addresses.h"
#include "simulator/ptx/ptx_warp.h"

namespace gridtest::simulator::ptx {
namespace {

/// The new value of an atomic's word, from the old one and two operands.
using Change = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

bool locate_atomic(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask,
                   std::byte **places) {
  for (const unsigned lane : each_lane(mask))
    if (is_private(ip->access.space, ip->operands[0].in<uint64_t>(rows)[lane] + ip->immediate)) {
      warp.fault(ip, lane_bit(lane), Termination::BadPrivateAddress,
                 "Invalid " + describe(ip->access) +
                     ": it is on the thread's stack, where PTX has no atomics.");
      return false;
    }
  return locate_lanes(warp, ip, rows, mask, places);
}

template <typename T>
void run_atomic(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  {
    std::byte *places[k_lanes];
    if (!locate_atomic(warp, ip, rows, mask, places))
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

template <const Format &Half, double (*Choose)(double, double)>
uint64_t on_halves(uint64_t old, uint64_t b, uint64_t) {
  const auto chosen = [&](unsigned at) {
    return Half.pattern_of(Choose(Half.value_of(old >> at), Half.value_of(b >> at))) << at;
  };
  return chosen(0) | chosen(16);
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
    {"min", " f16 f16x2 ", on_halves<formats::f16, minimum_number<double>>},
    {"max", " f16 f16x2 ", on_halves<formats::f16, maximum_number<double>>},
    {"min", " bf16 bf16x2 ", on_halves<formats::bf16, minimum_number<double>>},
    {"max", " bf16 bf16x2 ", on_halves<formats::bf16, maximum_number<double>>},
    {"add", " bf16 bf16x2 ",
     change_of<uint32_t>(atomics::add_halves<bfloat_to_float, to_bfloat, 0x7fff>)}};

/// Unlike global memory, shared memory keeps denormals.
constexpr Change k_shared_float_add = change_of<float>(atomics::add);

Access take_update(Decoder &decoder, uint8_t size, uint8_t alignment) {
  Access access{take_space(decoder), AccessKind::Update, size, alignment, true};
  access.ordering = take_ordering(decoder);
  access.ordering.strength = Strength::Atomic;
  access.ordering.is_blind = decoder.opcode() == "red" || decoder.is_unused(decoder.argument(0));
  apply_facts(decoder, access);
  return access;
}

/// Each is a low and a high half.
struct WideAtomic {
  Operand result[2], expected[2], value[2];
  bool compares;
};

/// Only one host thread at a time makes atomic accesses, so the halves need not change together.
void run_wide_atomic(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  std::byte *places[k_lanes];
  if (!locate_atomic(warp, ip, rows, mask, places))
    return;
  const WideAtomic &atomic = ip->data_as<WideAtomic>();
  for (const unsigned lane : each_lane(mask)) {
    const auto half = [&](Operand operand) -> uint64_t & {
      return operand.in<uint64_t>(rows)[lane];
    };
    const uint64_t old[] = {load<uint64_t>(places[lane]), load<uint64_t>(places[lane] + 8)};
    const bool swaps = !atomic.compares ||
                       (old[0] == half(atomic.expected[0]) && old[1] == half(atomic.expected[1]));
    for (unsigned index = 0; index < 2 && swaps; ++index)
      store(places[lane] + 8 * index, half(atomic.value[index]));
    for (unsigned index = 0; index < 2; ++index)
      half(atomic.result[index]) = old[index];
  }
  GRIDTEST_PTX_NEXT;
}

void decode_wide_atomic(Decoder &decoder) {
  WideAtomic atomic{.compares = decoder.take("cas")};
  const size_t last = atomic.compares ? 3 : 2;
  decoder.expect_arguments(last + 1 + take_cache_hints(decoder));
  if ((!atomic.compares && !decoder.take("exch")) || decoder.opcode() != "atom")
    return decoder.refuse();
  Instruction step;
  step.access = take_update(decoder, 16, 16);
  take_address(decoder, decoder.argument(1), step);
  for (unsigned index = 0; index < 2; ++index) {
    const auto half = [&](size_t argument) -> const Argument & {
      const std::span<const Argument> halves = decoder.elements(decoder.argument(argument), 2);
      return halves[index % halves.size()];
    };
    atomic.expected[index] = decoder.source(half(2), k_long);
    atomic.value[index] = decoder.source(half(last), k_long);
    atomic.result[index] = decoder.destination(half(0), k_long);
  }
  step.data = decoder.own(atomic);
  emit_as(decoder, run_wide_atomic, step);
}

/// `data` is the counter, and each lane adds operand 0.
void run_counting(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  uint64_t sum = std::popcount(mask);
  if (ip->count != 0) {
    sum = 0;
    for (const unsigned lane : each_lane(mask))
      sum += ip->operands[0].in<uint64_t>(rows)[lane];
  }
  __atomic_fetch_add(const_cast<uint64_t *>(&ip->data_as<uint64_t>()), sum, __ATOMIC_RELAXED);
  GRIDTEST_PTX_NEXT;
}

/// An image's counters for coverage take no turn, and no checker sees them.
bool decode_counting(Decoder &decoder) {
  const std::span<const Argument> arguments = decoder.statement().arguments;
  if (decoder.statement().mnemonic != "red.global.add.u64" || arguments.size() != 2 ||
      arguments[0].parts.size() != 1 || arguments[0].parts[0].kind != Argument::Kind::Variable)
    return false;
  const Program &program = decoder.program();
  const uint32_t index = arguments[0].parts[0].index;
  if (program.module().variables[index].name != protocol::k_coverage_counters_symbol)
    return false;
  const uint64_t address = program.address_of({false, index}) + arguments[0].literal.bits;
  const std::shared_ptr<Allocation> counters = memory().holder(address, 8);
  if (!counters || address % 8 != 0)
    return false;
  for (const char *modifier : {"global", "add", "u64"})
    decoder.take(modifier);
  const bool is_one =
      arguments[1].kind == Argument::Kind::Literal && arguments[1].literal.bits == 1;
  const Operand step_size = is_one ? Operand() : decoder.source(arguments[1], k_long);
  decoder.own(counters);
  Instruction &step = decoder.emit(run_counting);
  step.operands[0] = step_size;
  step.count = is_one ? 0 : 1;
  step.data = counters->bytes(address - counters->base(), 8);
  return true;
}

void decode_atomic(Decoder &decoder) {
  if (decode_counting(decoder))
    return;
  if (decoder.take("b128"))
    return decode_wide_atomic(decoder);
  const size_t first = decoder.opcode() == "atom" ? 1 : 0;
  const unsigned count = decoder.take_vector();
  const Type type = decoder.take_type();
  const std::string spaced = " " + std::string(type.name) + " ";
  const auto *atomic = std::ranges::find_if(k_atomics, [&](const Atomic &row) {
    return row.types.find(spaced) != std::string_view::npos && decoder.take(row.name);
  });
  if (atomic == std::end(k_atomics))
    return decoder.refuse();
  decoder.take("noftz");
  const bool compares = atomic->name == "cas";
  decoder.expect_arguments(first + (compares ? 3 : 2) + take_cache_hints(decoder));

  Instruction step;
  step.access = take_update(decoder, type.bytes, count * type.bytes);
  take_address(decoder, decoder.argument(first), step);
  const bool keeps_denormals = type.name == "f32" && step.access.space == Space::Shared;
  step.data = static_cast<const void *>(keeps_denormals ? &k_shared_float_add : &atomic->change);
  std::vector<Operand> results;
  for (const Argument &value : decoder.elements(decoder.argument(first + 1), count)) {
    step.operands[2] = decoder.source(value, type);
    step.operands[3] =
        compares ? decoder.source(decoder.argument(first + 2), type) : step.operands[2];
    step.operands[1] = results.emplace_back(first == 1 && count == 1
                                                ? decoder.destination(decoder.argument(0), type)
                                                : decoder.temporary(type.bytes));
    emit_as(decoder,
            type.bytes == 8   ? run_atomic<uint64_t>
            : type.bytes == 4 ? run_atomic<uint32_t>
                              : run_atomic<uint16_t>,
            step);
    step.immediate += step.access.alignment = type.bytes;
  }
  if (first == 1 && count > 1)
    for (size_t index = 0;
         const Argument &result : decoder.elements(decoder.argument(0), results.size()))
      decoder.apply("mov.b32", decoder.destination(result, type), {results[index++]});
}

constexpr Family k_atomic_families[] = {{"atom", decode_atomic}, {"red", decode_atomic}};

} // namespace

void count_line(Decoder &decoder) {
  if (const uint64_t *counter = decoder.program().line_counts().counter_at(
          reinterpret_cast<uintptr_t>(&decoder.statement())))
    decoder.emit(run_counting).data = counter;
}

std::span<const Family> atomic_families() { return k_atomic_families; }

} // namespace gridtest::simulator::ptx
