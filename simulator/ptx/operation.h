// The table of pure operations: each is a function of one lane's values, named as PTX names it.
//
// A row gives the function once. Templates make the steps that apply it to one lane, to the lanes
// of a mask and, for common operations, to a whole warp with the host's vector instructions.
#pragma once

#include "simulator/ptx/instruction.h"

#include <initializer_list>
#include <utility>

namespace gridtest::simulator::ptx {

/// The PTX type whose values a C++ type holds.
template <typename T> constexpr Type type_of() {
  constexpr std::string_view k_signed[] = {"s8", "s16", "s32", "s64"};
  constexpr std::string_view k_unsigned[] = {"u8", "u16", "u32", "u64"};
  constexpr int k_index = std::countr_zero(sizeof(T));
  if constexpr (std::is_same_v<T, bool>)
    return {"pred", Type::Kind::Predicate, 1};
  else if constexpr (std::is_floating_point_v<T>)
    return {sizeof(T) == 4 ? "f32" : "f64", Type::Kind::Float, sizeof(T)};
  else if constexpr (std::is_signed_v<T>)
    return {k_signed[k_index], Type::Kind::Signed, sizeof(T)};
  else
    return {k_unsigned[k_index], Type::Kind::Unsigned, sizeof(T)};
}

inline constexpr Type k_predicate = type_of<bool>();
inline constexpr Type k_word = type_of<uint32_t>();
inline constexpr Type k_long = type_of<uint64_t>();

struct Operation {
  Handler single; ///< For rows of one element.
  Handler warp;
  const Type *types; ///< The result's, then the sources'.
  unsigned sources;
};

/// The last row of every frame belongs to no register.
inline constexpr uint32_t k_spare_row_bytes = k_lanes * sizeof(uint64_t);

template <typename E> E *spare_row(std::byte *rows) {
  return reinterpret_cast<E *>(rows - k_spare_row_bytes);
}

/// Ends a step by copying its active lanes from the spare row to its result.
template <typename E>
GRIDTEST_VECTORIZED void blend(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  E *__restrict target = ip->operands[0].in<E>(rows);
  const E *__restrict computed = spare_row<E>(rows);
  for (unsigned lane = 0; lane < k_lanes; ++lane) {
    const E chosen = -static_cast<E>((mask & 1U << lane) != 0);
    target[lane] = (computed[lane] & chosen) | (target[lane] & ~chosen);
  }
  GRIDTEST_PTX_NEXT;
}

/// The steps for `Result Function()(Sources...)`.
template <typename Function, typename Result, typename... Sources> struct Steps {
  static constexpr Type k_types[] = {type_of<Result>(), type_of<Sources>()...};

  template <size_t... Index>
  [[gnu::always_inline]] static Element<Result> compute(const Instruction *ip,
                                                        const std::byte *rows, unsigned lane,
                                                        std::index_sequence<Index...>) {
    return to_element(static_cast<Result>(Function()(
        from_element<Sources>(ip->operands[Index + 1].in<Element<Sources>>(rows)[lane])...)));
  }

  [[gnu::always_inline]] static Element<Result> compute(const Instruction *ip,
                                                        const std::byte *rows, unsigned lane) {
    return compute(ip, rows, lane, std::index_sequence_for<Sources...>());
  }

  static void each(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
    for (const unsigned lane : each_lane(mask))
      ip->operands[0].in<Element<Result>>(rows)[lane] = compute(ip, rows, lane);
    GRIDTEST_PTX_NEXT;
  }

  GRIDTEST_VECTORIZED static void single(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                         Mask mask) {
    *ip->operands[0].in<Element<Result>>(rows) = compute(ip, rows, 0);
    GRIDTEST_PTX_NEXT;
  }

  GRIDTEST_VECTORIZED static void whole(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                        Mask mask) {
    if (mask != k_all_lanes) [[unlikely]]
      [[clang::musttail]] return some(warp, ip, rows, mask);
    compute_all(*ip, rows, ip->operands[0].in<Element<Result>>(rows));
    GRIDTEST_PTX_NEXT;
  }

private:
  GRIDTEST_VECTORIZED [[gnu::noinline]] static void some(PtxWarp &warp, const Instruction *ip,
                                                         std::byte *rows, Mask mask) {
    if ((mask & (mask - 1)) == 0) [[clang::musttail]]
      return each(warp, ip, rows, mask);
    compute_all(*ip, rows, spare_row<Element<Result>>(rows));
    [[clang::musttail]] return blend<Element<Result>>(warp, ip, rows, mask);
  }

  /// Computes inactive lanes too, so the function must be safe on any values. The step is a copy,
  /// which no result can overwrite.
  GRIDTEST_VECTORIZED [[gnu::always_inline]] static void
  compute_all(const Instruction step, const std::byte *rows, Element<Result> *out) {
#pragma clang loop vectorize(assume_safety) interleave_count(4)
    for (unsigned lane = 0; lane < k_lanes; ++lane)
      out[lane] = compute(&step, rows, lane);
  }
};

class Operations {
public:
  /// Null if there is none of this name.
  static const Operation *find(std::string_view name);

  /// Adds `NAME.TYPE` for each of the space-separated `types`; or just `NAME`, if there are none.
  template <typename Result, typename... Sources, typename Function>
  void rare(std::string_view name, std::string_view types, Function /*function*/) {
    using Made = Steps<Function, Result, Sources...>;
    add(name, types, {Made::each, Made::each, Made::k_types, sizeof...(Sources)});
  }

  /// The same for an operation that is worth vector code.
  template <typename Result, typename... Sources, typename Function>
  void common(std::string_view name, std::string_view types, Function function) {
    using Made = Steps<Function, Result, Sources...>;
    if (host_has_vectors())
      add(name, types, {Made::single, Made::whole, Made::k_types, sizeof...(Sources)});
    else
      rare<Result, Sources...>(name, types, function);
  }

private:
  void add(std::string_view name, std::string_view types, Operation operation);

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Operation, Hash, std::equal_to<>> rows_;
};

void add_integer_operations(Operations &table);
void add_float_operations(Operations &table);
void add_conversions(Operations &table);

} // namespace gridtest::simulator::ptx
