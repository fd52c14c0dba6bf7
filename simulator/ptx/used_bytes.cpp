// Finds how much of what a load reads is used, from the statements that read its registers.
#include "simulator/ptx/program.h"

#include <algorithm>
#include <bit>

namespace gridtest::simulator::ptx {
namespace {

constexpr unsigned k_furthest = 4;

bool names(const Argument &argument, const Argument &value) {
  return (argument.kind == Argument::Kind::Register && argument.index == value.index) ||
         std::ranges::any_of(argument.parts,
                             [&](const Argument &part) { return names(part, value); });
}

class Uses {
public:
  explicit Uses(const Body &body) : body_(body) {}

  /// The leading bytes that are used of a register, or of a list of them, with `size` bytes in all.
  unsigned of(const Argument &value, unsigned size, unsigned depth) const {
    unsigned used = 0;
    if (value.kind == Argument::Kind::List) {
      const unsigned each = size / value.parts.size();
      for (size_t index = 0; index < value.parts.size(); ++index)
        if (const unsigned part = of(value.parts[index], each, depth))
          used = index * each + part;
      return used;
    }
    if (value.kind != Argument::Kind::Register)
      return 0;
    if (depth == k_furthest)
      return 1;
    for (const Statement &reader : body_.statements)
      for (size_t index = 0; index < reader.arguments.size(); ++index)
        if ((index != 0 || reader.arguments[0].kind == Argument::Kind::Address) &&
            names(reader.arguments[index], value))
          used = std::max(used, std::min(size, by(reader, index, depth + 1)));
    return used;
  }

private:
  /// The same, for one argument of one statement.
  unsigned by(const Statement &reader, size_t index, unsigned depth) const {
    const std::string_view mnemonic = reader.mnemonic;
    const std::string_view opcode = mnemonic.substr(0, mnemonic.find('.'));
    const std::optional<Type> type = type_named(mnemonic.substr(mnemonic.rfind('.') + 1));
    if (!type || reader.arguments[index].kind == Argument::Kind::Address)
      return 8;
    const auto literal = [&](size_t at) -> std::optional<uint64_t> {
      if (at < reader.arguments.size() && reader.arguments[at].kind == Argument::Kind::Literal)
        return reader.arguments[at].literal.bits;
      return std::nullopt;
    };
    const auto passed_on = [&] { return of(reader.arguments[0], type->bytes, depth); };
    if (opcode == "mov" || (opcode == "cvt" && mnemonic.find('f') == std::string_view::npos))
      return passed_on();
    if (opcode == "and" && literal(2))
      return (std::bit_width(*literal(2)) + 7) / 8;
    if (opcode == "shr" && index == 1)
      return literal(2) ? *literal(2) / 8 + passed_on() : 1;
    if (opcode == "shl" && index == 1 && literal(2))
      return type->bytes - std::min<uint64_t>(*literal(2) / 8, type->bytes);
    if (opcode == "bfe" && index == 1)
      return literal(2) && literal(3) ? (*literal(2) + *literal(3) + 7) / 8 : 1;
    if (opcode != "prmt" || index > 2)
      return type->bytes;
    // Each digit of the selector picks one of the two sources' eight bytes.
    unsigned used = literal(3) ? 0 : 1;
    for (unsigned digit = 0, digits = literal(3) ? passed_on() : 0; digit < digits; ++digit)
      if (const unsigned byte = *literal(3) >> 4 * digit & 7; byte / 4 + 1 == index)
        used = std::max(used, byte % 4 + 1);
    return used;
  }

  const Body &body_;
};

} // namespace

unsigned Program::bytes_used(uint64_t pc, unsigned size) const {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = bytes_used_.try_emplace(pc);
  if (is_new) {
    const Statement &load = *reinterpret_cast<const Statement *>(pc);
    const Body &body = *entries_[load.function - module_.functions.data()].body;
    known->second = Uses(body).of(load.arguments[0], size, 0);
  }
  return known->second;
}

} // namespace gridtest::simulator::ptx
