// `mma`, `wmma`, `ldmatrix`, `stmatrix` and `movmatrix`: their layouts, and their decoding into
// collectives and ordinary loads and stores.
#include "simulator/ptx/addresses.h"

#include <charconv>

namespace gridtest::simulator::ptx {
namespace {

enum class Role : uint8_t { A, B, Accumulator };

struct Shape {
  unsigned m = 0, n = 0, k = 0;

  bool operator==(const Shape &) const = default;
  unsigned rows(Role role) const { return role == Role::B ? k : m; }
  unsigned columns(Role role) const { return role == Role::A ? k : n; }
};

/// The shapes that PTX has, by the bits that an element of A takes up.
struct Form {
  std::string_view opcode;
  unsigned stride;
  std::initializer_list<Shape> shapes;
};

const Form k_forms[] = {{"mma", 64, {{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}}},
                        {"mma", 32, {{16, 8, 4}, {16, 8, 8}}},
                        {"mma", 16, {{8, 8, 4}, {16, 8, 8}, {16, 8, 16}}},
                        {"mma", 8, {{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}},
                        {"mma", 4, {{8, 8, 32}, {16, 8, 32}, {16, 8, 64}}},
                        {"mma", 1, {{8, 8, 128}, {16, 8, 128}, {16, 8, 256}}},
                        {"wmma", 64, {{8, 8, 4}}},
                        {"wmma", 32, {{16, 16, 8}}},
                        {"wmma", 16, {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}},
                        {"wmma", 8, {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}},
                        {"wmma", 4, {{8, 8, 32}}},
                        {"wmma", 1, {{8, 8, 128}}}};

/// A stride of 0 stands for any.
bool exists(std::string_view opcode, unsigned stride, Shape shape) {
  return std::ranges::any_of(k_forms, [&](const Form &form) {
    return form.opcode == opcode && (stride == 0 || form.stride == stride) &&
           std::ranges::count(form.shapes, shape) != 0;
  });
}

Shape take_shape(Decoder &decoder) {
  const std::string_view name = decoder.take_first([](std::string_view word) {
    return word.size() > 1 && word[0] == 'm' && word[1] >= '1' && word[1] <= '9';
  });
  Shape shape;
  const char *at = name.begin();
  for (unsigned *size : {&shape.m, &shape.n, &shape.k})
    if (at != name.end())
      at = std::from_chars(at + 1, name.end(), *size).ptr;
  return shape;
}

std::vector<const Format *> take_formats(Decoder &decoder) {
  std::vector<const Format *> found;
  while (const Format *format = formats::named(decoder.take_first(
             [](std::string_view word) { return formats::named(word) != nullptr; })))
    found.push_back(format);
  return found;
}

std::string_view take_order(Decoder &decoder) {
  return decoder.take_first([](std::string_view word) { return word == "row" || word == "col"; });
}

const Layout *layout_of(const std::string &lanes, const std::string &elements) {
  static auto &mutex = *new std::mutex;
  static auto &layouts = *new std::map<std::string, Layout>;
  const std::lock_guard lock(mutex);
  return &layouts.try_emplace(lanes + "/" + elements, lanes, elements).first->second;
}

/// All of `mma`'s layouts but one are made of tiles of 8 rows, each row of which four lanes share:
/// a register each along k, or two elements of the accumulator. `wmma` hides its layouts, so they
/// are the same here, and repeated to fill the `least` elements that its fragment has.
const Layout *tiled_layout(Role role, Shape shape, unsigned stride, unsigned least = 0) {
  const unsigned run = role == Role::Accumulator ? 2 : std::max(32 / stride, 1U);
  const char along = role == Role::B ? 'r' : 'c', across = role == Role::B ? 'c' : 'r';
  const unsigned length = role == Role::Accumulator ? shape.n : shape.k,
                 width = role == Role::B ? shape.n : shape.m;
  std::string elements =
      bit_list(along, 1, run) + bit_list(across, 8, role == Role::B ? 0 : width) +
      bit_list(along, 4 * run, length) + bit_list(across, 8, role == Role::B ? width : 0);
  for (unsigned count = length * width / k_lanes; count < least; count *= 2)
    elements += "- ";
  return layout_of(bit_list(along, run, 4 * run) + bit_list(across, 1, 8), elements);
}

/// The other one: m8n8k4 on halves makes four products, each on eight lanes.
const Layout *quad_pair_layout(Role role, std::string_view order, const Format &format) {
  if (role == Role::A)
    return order == "row" ? layout_of("r0 r1 b0 b1 r2", "c0 c1")
                          : layout_of("c0 c1 b0 b1 r2", "r0 r1");
  if (role == Role::B)
    return order == "col" ? layout_of("c0 c1 b0 b1 c2", "r0 r1")
                          : layout_of("r0 r1 b0 b1 c2", "c0 c1");
  return format.bits == 16 ? layout_of("r0 r1 b0 b1 r2", "c0 c1 c2")
                           : layout_of("r0 c1 b0 b1 r2", "c0 r1 c2");
}

Fragment wmma_fragment(Role role, Shape shape, const Format &format) {
  return {tiled_layout(role, shape, format.bits,
                       role != Role::Accumulator && &format == &formats::f16 ? 16 : 0),
          &format};
}

/// Appends the words of a fragment's registers.
void read_fragment(Decoder &decoder, const Argument &list, const Fragment &fragment,
                   std::vector<Operand> &words) {
  const bool is_wide = fragment.stride == 64;
  for (const Argument &element : decoder.elements(list, fragment.registers() / (is_wide ? 2 : 1))) {
    const Operand value =
        decoder.source(element, is_wide ? *type_named("f64") : *type_named("f32"));
    words.push_back(is_wide ? decoder.compute("cvt.u32.u64", {value}) : value);
    if (is_wide)
      words.push_back(decoder.compute("$high.b64", {value}));
  }
}

/// Emits a collective whose results are a fragment's registers.
void write_fragment(Decoder &decoder, const Argument &list, const Fragment &fragment,
                    Collective collective) {
  const bool is_wide = fragment.stride == 64;
  const std::span<const Argument> elements =
      decoder.elements(list, fragment.registers() / (is_wide ? 2 : 1));
  std::vector<Operand> words(elements.size() * (is_wide ? 2 : 1));
  for (size_t index = 0; index < words.size(); ++index)
    words[index] = is_wide ? decoder.temporary(4) : decoder.destination(elements[index], k_word);
  collective.results = words;
  emit_collective(decoder, std::move(collective));
  for (size_t index = 0; is_wide && index < elements.size(); ++index)
    decoder.apply("$pack.b64", decoder.destination(elements[index], k_long),
                  {words[2 * index], words[2 * index + 1]});
}

std::vector<Operand> temporaries(Decoder &decoder, size_t count) {
  std::vector<Operand> words(count);
  std::ranges::generate(words, [&] { return decoder.temporary(4); });
  return words;
}

auto rearranging(Fragment from, Fragment to) {
  return
      [from, to](Registers sources, Registers results) { rearrange(from, sources, to, results); };
}

/// `.block_scale`: each of `runs` equal parts of a row of A and of a column of B has a factor.
struct Scales {
  unsigned runs = 0;
  bool is_exponent = true; ///< ue8m0, or else ue4m3.

  /// `given` is the factors, the number of their first byte, and which lanes of a quad have them.
  double factor(Registers given, unsigned lane, unsigned run) const {
    const uint8_t pattern = given[0][lane % k_lanes] >> 8 * ((given[1][0] + run) % 4);
    return is_exponent ? scale_value(pattern) : formats::e4m3.value_of(pattern & 0x7f);
  }

  void apply(Matrix &a, Matrix &b, Registers given, Shape shape) const {
    for (unsigned k = 0; k < shape.k; ++k) {
      const unsigned run = k * runs / shape.k;
      for (unsigned row = 0; row < shape.m; ++row)
        a[row * shape.k + k] *= factor(given, row % 8 * 4 + 2 * given[2][0] + row / 8, run);
      for (unsigned column = 0; column < shape.n; ++column)
        b[k * shape.n + column] *= factor(given.subspan(3), column * 4 + given[5][0], run);
    }
  }
};

Scales take_scales(Decoder &decoder, std::string_view kind) {
  if (!decoder.take("block_scale"))
    return {};
  const std::string_view size =
      decoder.take_any({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"});
  return {size.empty() ? (kind == "kind::mxf4" ? 2U : 1U) : size[size.size() - 2] - '0',
          decoder.take_any({"ue8m0", "ue4m3"}) != "ue4m3"};
}

void emit_product(Decoder &decoder, Product product, Shape shape, Scales scales = {}) {
  if (product.a.format == &formats::b1 && decoder.take("popc"))
    product.sum =
        decoder.take_any({"and", "xor"}) == "xor" ? Product::Sum::Differences : Product::Sum::Wide;
  if (product.d.format == &formats::f64) {
    product.sum = Product::Sum::Fused;
    product.rounding = decoder.take_rounding().value_or(Rounding::Nearest);
  }
  product.saturates = product.d.format->is_integer() && decoder.take("satfinite");
  decoder.expect_arguments(scales.runs != 0 ? 8 : 4);
  Collective collective;
  for (size_t index = 1; const Fragment &fragment : {product.a, product.b, product.c})
    read_fragment(decoder, decoder.argument(index++), fragment, collective.sources);
  for (size_t index = 4; index < 8 && scales.runs != 0; ++index)
    for (const Argument &part : decoder.elements(decoder.argument(index), 1 + index % 2))
      collective.sources.push_back(
          index % 2 == 0
              ? decoder.source(part, k_word)
              : decoder.compute("cvt.u32.u16", {decoder.source(part, type_of<uint16_t>())}));
  collective.run = [product, shape, scales](Registers sources, Registers results) {
    Matrix matrices[3];
    for (Matrix *matrix = matrices; const Fragment &fragment : {product.a, product.b, product.c}) {
      unpack(fragment, sources, *matrix++);
      sources = sources.subspan(fragment.registers());
    }
    if (scales.runs != 0)
      scales.apply(matrices[0], matrices[1], sources, shape);
    product.accumulate(matrices[0], matrices[1], matrices[2]);
    pack(product.d, matrices[2], results, product.saturates);
  };
  write_fragment(decoder, decoder.argument(0), product.d, std::move(collective));
}

/// D, A, B and C.
bool are_alike(const std::vector<const Format *> &types) {
  return types.size() == 4 && types[0]->bits >= 16 && types[3]->bits >= 16 &&
         std::ranges::all_of(types, [&](const Format *type) {
           return type->is_integer() == types[0]->is_integer();
         });
}

void decode_mma(Decoder &decoder) {
  const Shape shape = take_shape(decoder);
  const std::string_view a_order = take_order(decoder), b_order = take_order(decoder);
  const std::string_view kind =
      decoder.take_any({"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  const Scales scales = take_scales(decoder, kind);
  const std::vector<const Format *> types = take_formats(decoder);
  if (!decoder.take("sync") || !decoder.take("aligned") || !are_alike(types) ||
      (scales.runs != 0) != kind.starts_with("kind::mx"))
    return decoder.refuse();
  const bool is_padded = kind.ends_with("f8f6f4");
  const unsigned stride = is_padded ? 8 : types[1]->bits;
  const bool is_quad_pair = stride == 16 && shape.m == 8;
  if (!exists("mma", stride, shape) || types[2]->bits > stride ||
      (!is_padded && types[2]->bits != stride) || types[1]->bits > stride ||
      (!is_quad_pair && (a_order != "row" || b_order != "col")))
    return decoder.refuse();
  const auto fragment = [&](Role role, const Format *format) {
    Fragment made{is_quad_pair
                      ? quad_pair_layout(role, role == Role::A ? a_order : b_order, *format)
                      : tiled_layout(role, shape, stride),
                  format};
    if (is_padded && role != Role::Accumulator) {
      made.stride = 8;
      made.offset = format == &formats::e2m1 ? 2 : 0;
    }
    return made;
  };
  emit_product(decoder,
               {fragment(Role::A, types[1]), fragment(Role::B, types[2]),
                fragment(Role::Accumulator, types[3]), fragment(Role::Accumulator, types[0])},
               shape, scales);
}

/// Each lane moves an equal run of the matrix, in the order in which memory has it.
void decode_wmma_transfer(Decoder &decoder, bool is_load) {
  const std::string_view part = decoder.take_any({"a", "b", "c", "d"}), order = take_order(decoder);
  const Role role = part == "a" ? Role::A : part == "b" ? Role::B : Role::Accumulator;
  const Shape shape = take_shape(decoder);
  const std::vector<const Format *> types = take_formats(decoder);
  if (part.empty() || order.empty() || types.size() != 1 ||
      (role == Role::Accumulator && types[0]->bits < 16) ||
      !exists("wmma", role == Role::Accumulator ? 0 : types[0]->bits, shape))
    return decoder.refuse();
  const Format &format = *types[0];
  const bool is_by_rows = order == "row";
  const unsigned length = is_by_rows ? shape.columns(role) : shape.rows(role),
                 count = shape.rows(role) * shape.columns(role);
  const unsigned run = count / k_lanes, lanes_per_line = length / run;
  const char along = is_by_rows ? 'c' : 'r';
  const Fragment in_registers = wmma_fragment(role, shape, format);
  const Fragment in_memory{
      layout_of(bit_list(along, run, length) + bit_list(is_by_rows ? 'r' : 'c', 1, count / length),
                bit_list(along, 1, run)),
      &format};

  const bool has_stride = decoder.statement().arguments.size() > 2;
  decoder.expect_arguments(has_stride ? 3 : 2);
  Instruction step;
  step.access = {take_space(decoder), is_load ? AccessKind::Load : AccessKind::Store, 0,
                 static_cast<uint8_t>(std::min(run * format.bits / 8, 16U))};
  take_address(decoder, decoder.argument(is_load ? 1 : 0), step);
  const Operand lane = read_special(decoder, "%laneid", 4);
  const Operand stride =
      has_stride ? decoder.source(decoder.argument(2), k_word) : decoder.constant(length);
  const Operand line =
      decoder.compute("shr.u32", {lane, decoder.constant(std::countr_zero(lanes_per_line))});
  const Operand place = decoder.compute("and.b32", {lane, decoder.constant(lanes_per_line - 1)});
  const Operand element = decoder.compute(
      "mad.wide.u32",
      {line, stride, decoder.compute("mul.wide.u32", {place, decoder.constant(run)})});
  const Operand bytes =
      format.bits >= 8
          ? decoder.compute("shl.b64",
                            {element, decoder.constant(std::countr_zero(format.bits / 8U))})
          : decoder.compute("shr.u64",
                            {element, decoder.constant(std::countr_zero(8U / format.bits))});
  step.operands[0] = decoder.compute("add.u64", {step.operands[0], bytes});

  const std::vector<Operand> words = temporaries(decoder, in_memory.registers());
  Collective before{.orders_memory = true};
  if (!is_load) {
    before = {{}, words, rearranging(in_registers, in_memory), true};
    read_fragment(decoder, decoder.argument(1), in_registers, before.sources);
  }
  emit_collective(decoder, std::move(before));
  emit_transfer(decoder, step, k_word, words);
  if (is_load)
    write_fragment(decoder, decoder.argument(0), in_registers,
                   {words, {}, rearranging(in_memory, in_registers), true});
  else
    emit_collective(decoder, {.orders_memory = true});
}

void decode_wmma(Decoder &decoder) {
  const std::string_view action = decoder.take_any({"load", "store", "mma"});
  decoder.take("aligned");
  if (action.empty() || !decoder.take("sync"))
    return decoder.refuse();
  if (action != "mma")
    return decode_wmma_transfer(decoder, action == "load");
  // The loads have left A and B in one layout, whatever their order in memory was.
  take_order(decoder);
  take_order(decoder);
  const Shape shape = take_shape(decoder);
  std::vector<const Format *> types = take_formats(decoder);
  if (types.size() == 2)
    types.insert(types.begin() + 1, 2, &formats::f16);
  if (!are_alike(types) || types[1]->bits != types[2]->bits ||
      !exists("wmma", types[1]->bits, shape))
    return decoder.refuse();
  emit_product(decoder,
               {wmma_fragment(Role::A, shape, *types[1]), wmma_fragment(Role::B, shape, *types[2]),
                wmma_fragment(Role::Accumulator, shape, *types[3]),
                wmma_fragment(Role::Accumulator, shape, *types[0])},
               shape);
}

/// Four matrices of 8 by 8 halves, a register each.
Fragment in_tiles(bool is_transposed) {
  return {is_transposed ? layout_of("r1 r2 c0 c1 c2", "r0 b0 b1")
                        : layout_of("c1 c2 r0 r1 r2", "c0 b0 b1"),
          &formats::f16};
}

/// `ldmatrix` and `stmatrix`: each of the first 8, 16 or 32 lanes has the address of one row.
void decode_tile_transfer(Decoder &decoder) {
  const bool is_load = decoder.opcode() == "ldmatrix";
  const std::string_view number = decoder.take_any({"x1", "x2", "x4"});
  if (number.empty() || !decoder.take("sync") || !decoder.take("aligned") ||
      !decoder.take("m8n8") || !decoder.take("b16"))
    return decoder.refuse();
  const unsigned count = number[1] - '0';
  const Fragment tiles = in_tiles(decoder.take("trans")),
                 rows{layout_of("r0 r1 r2 b0 b1", "c0 c1 c2"), &formats::f16};
  decoder.expect_arguments(2);
  Instruction step;
  step.access = {take_space(decoder), is_load ? AccessKind::Load : AccessKind::Store, 16, 16};
  take_address(decoder, decoder.argument(is_load ? 1 : 0), step);
  const std::vector<Operand> row = temporaries(decoder, 4);
  std::vector<Operand> registers = temporaries(decoder, 4);
  for (Operand *place = registers.data();
       const Argument &element : decoder.elements(decoder.argument(is_load ? 0 : 1), count))
    *place++ = is_load ? decoder.destination(element, k_word) : decoder.source(element, k_word);
  const Collective meet{.orders_memory = true};
  emit_collective(decoder,
                  is_load ? meet : Collective{registers, row, rearranging(tiles, rows), true});
  emit_transfer(decoder, step, k_word, row, lowest_lanes(8 * count));
  emit_collective(decoder,
                  is_load ? Collective{row, registers, rearranging(rows, tiles), true} : meet);
}

void decode_transposition(Decoder &decoder) {
  if (decoder.take_rest() != ".sync.aligned.m8n8.trans.b16")
    return decoder.refuse();
  decoder.expect_arguments(2);
  const Fragment from{layout_of("c1 c2 r0 r1 r2", "c0"), &formats::f16},
      to{layout_of("r1 r2 c0 c1 c2", "r0"), &formats::f16};
  const Operand source = decoder.source(decoder.argument(1), k_word);
  write_fragment(decoder, decoder.argument(0), to, {{source}, {}, rearranging(from, to)});
}

constexpr Family k_matrix_families[] = {{"mma", decode_mma},
                                        {"wmma", decode_wmma},
                                        {"ldmatrix", decode_tile_transfer},
                                        {"stmatrix", decode_tile_transfer},
                                        {"movmatrix", decode_transposition}};

} // namespace

std::span<const Family> matrix_families() { return k_matrix_families; }

} // namespace gridtest::simulator::ptx
