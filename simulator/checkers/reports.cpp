#include "simulator/checkers/reports.h"

#include "simulator/core/machine.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace gridtest::simulator {
namespace {

struct Suppression {
  Check check;
  std::string pattern;
};

/// Guarded by the machine's `settings_mutex`.
std::vector<Suppression> &suppressions() {
  static auto &the_suppressions = *new std::vector<Suppression>;
  return the_suppressions;
}

bool is_suppressed(Checks checks, std::initializer_list<StackTrace> sides) {
  std::vector<std::string> names;
  for (const StackTrace &side : sides)
    for (const SourceFrame &frame : side.frames()) {
      const std::string function = demangled(frame.function);
      llvm::append_values(names, frame.file, function, function.substr(0, function.find('(')));
    }
  const std::lock_guard lock(machine().settings_mutex);
  return llvm::any_of(suppressions(), [&](const Suppression &suppression) {
    return checks.has(suppression.check) && llvm::any_of(names, [&](const std::string &name) {
             return matches_pattern(suppression.pattern, name);
           });
  });
}

} // namespace

std::optional<Check> check_named(std::string_view name) {
  const auto *found = llvm::find(protocol::k_check_names, name);
  return found != std::end(protocol::k_check_names)
             ? std::optional(static_cast<Check>(found - protocol::k_check_names))
             : std::nullopt;
}

std::string set_suppressions(std::string_view lines) {
  std::vector<Suppression> read;
  for (const llvm::StringRef line : llvm::split(lines, '\n')) {
    const auto [name, pattern] = line.split(':');
    if (const std::optional<Check> check = check_named(name); check && !pattern.empty())
      read.push_back({*check, pattern.str()});
    else if (!line.empty())
      return "'" + line.str() + "' is not a suppression";
  }
  suppressions() = std::move(read);
  return "";
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  llvm::StringRef rest = pattern, left = text;
  bool is_at_start = rest.consume_front("^");
  const bool is_at_end = rest.consume_back("$");
  for (;; is_at_start = false) {
    const bool is_last = !rest.contains('*');
    const auto [piece, after] = rest.split('*');
    if (is_last && is_at_end)
      return is_at_start ? left == piece : left.ends_with(piece);
    const size_t at = left.find(piece);
    if (at == llvm::StringRef::npos || (is_at_start && at != 0))
      return false;
    if (is_last)
      return true;
    left = left.drop_front(at + piece.size());
    rest = after;
  }
}

bool report(Checks checks, Finding finding, std::initializer_list<StackTrace> sides) {
  std::set<std::string> places;
  for (const StackTrace &side : sides)
    places.insert(side.place());
  std::string key =
      finding.text.substr(0, finding.text.find_first_of(":0123456789")) + llvm::join(places, "\n");
  const bool is_shown = !is_suppressed(checks, sides);
  if (!is_shown) {
    finding.kind = protocol::FindingKind::Suppressed;
    key.insert(0, "suppressed ");
  }
  machine().findings.add_grouped(key, std::move(finding), sides.begin()->block);
  return is_shown;
}

} // namespace gridtest::simulator
