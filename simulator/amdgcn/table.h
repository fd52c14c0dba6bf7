// The table of instructions by mnemonic, and the means by which each family adds its rows.
//
// A row has all the names, separated by spaces, that the generations give to one meaning. A name
// that ends in "/clamp" is what the instruction does with that modifier, and one in "/null" a
// quicker form for when its carry is discarded. Names that start with
// neither "s_" nor "v_" are steps that only translation uses.
#pragma once

#include "simulator/amdgcn/apply.h"

#include <string>
#include <string_view>

namespace gridtest::simulator::amdgcn {

class Translation;

struct Type {
  enum Kind : u8 { None, Flag, Unsigned, Signed, Float };

  Kind kind = None;
  u8 width = 0;

  bool is_float() const { return kind == Float; }
};

template <typename T> constexpr Type type_of() {
  if constexpr (std::is_same_v<T, bool>)
    return {Type::Flag, 1};
  else if constexpr (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? Type::Signed : Type::Unsigned, sizeof(T) * 8};
  else
    return {Type::Float, sizeof(T) * 8};
}

using Translator = void (*)(Translation &translation);

struct Row {
  Translator translate = nullptr;
  Handler run[2] = {};
  Type result;          ///< `None` for a comparison.
  bool flagged = false; ///< Whether it writes a lane mask, or SCC.
  bool reversed = false;
  u8 source_count = 0;
  Type sources[4];
};

void translate_scalar(Translation &translation);
void translate_vector(Translation &translation);

class Table {
public:
  /// Null if there is no such row.
  static const Row *find(std::string_view name);

  /// An instruction that needs a translator of its own.
  void special(std::string_view names, Translator translate) {
    add(names, {.translate = translate});
  }

  /// Further names for a row, which take its first two sources in the other order.
  void reversed(std::string_view names, std::string_view original);

  // A meaning is a lambda without captures. The signature may be left out if it is the lambda's.

  template <typename Signature = void, typename F> void scalar(std::string_view names, F) {
    using Shape = ShapeOf<Signature, F>;
    add(names, Shape::row(translate_scalar, Shape::Handlers::scalar, Shape::Handlers::scalar));
  }

  template <typename Signature = void, typename F> void vector(std::string_view names, F) {
    using Shape = ShapeOf<Signature, F>;
    add(names, Shape::row(translate_vector, Shape::Handlers::one_lane,
                          host_has_vectors() ? Shape::Handlers::all_lanes : for_each_lane));
  }

  /// A vector operation that is too rare or too irregular for the host's vector instructions.
  template <typename Signature = void, typename F> void lanewise(std::string_view names, F) {
    using Shape = ShapeOf<Signature, F>;
    add(names, Shape::row(translate_vector, Shape::Handlers::one_lane, for_each_lane));
  }

  /// "v_a v_b/clamp" with "_u32" becomes "v_a_u32 v_b_u32/clamp".
  static std::string typed(std::string_view names, std::string_view suffix);

private:
  template <typename Signature, typename F> struct ShapeOf;

  template <typename F, typename R, typename... A> struct ShapeOf<R(A...), F> {
    using Handlers = Apply<F, R(A...), std::index_sequence_for<A...>>;
    static Row row(Translator translate, Handler one, Handler many) {
      const Type result = Handlers::k_has_value ? type_of<typename Handlers::Value>() : Type{};
      return {translate, {one, many},  result,           Handlers::k_flagged,
              false,     sizeof...(A), {type_of<A>()...}};
    }
  };
  template <typename F, typename R, typename... A>
  struct ShapeOf<R (F::*)(A...) const, F> : ShapeOf<R(A...), F> {};
  template <typename F> struct ShapeOf<void, F> : ShapeOf<decltype(&F::operator()), F> {};

  struct Rows;

  Table();
  void add(std::string_view names, const Row &row);

  Rows *rows_;
};

void add_scalar_rows(Table &table);
void add_integer_rows(Table &table);
void add_dot_rows(Table &table);
void add_float_rows(Table &table);
void add_conversion_rows(Table &table);
void add_comparison_rows(Table &table);
void add_lane_rows(Table &table);
void add_control_rows(Table &table);

} // namespace gridtest::simulator::amdgcn
