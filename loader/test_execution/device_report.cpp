#include "loader/test_execution/device_report.h"

#include "gridtest/shared_logic/rendering.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace gridtest::loader {
namespace {

using llvm::StringRef;
using protocol::Field;
using protocol::ReportKind;
using std::to_string;

std::string render(StringRef pieces, bool all_digits = false) {
  // Manipulators could make a few bytes of pieces into a great deal of text.
  struct {
    std::string text;
    void append(const char *more, size_t size) {
      if (text.size() < size_t{4} * protocol::k_max_field_bytes)
        text.append(more, size);
    }
  } sink;
  gridtest::shared_logic::Renderer(sink, all_digits).render(pieces.data(), pieces.size());
  if (pieces.size() >= protocol::k_max_field_bytes)
    sink.text += " (cut short)";
  return std::move(sink.text);
}

std::string real(double value) {
  char text[32];
  snprintf(text, sizeof text, "%.17g", value);
  return text;
}

/// Two numbers that differ must not look the same.
std::pair<std::string, std::string> operands(const DeviceReport &report) {
  const bool alike =
      report.operand(0) == report.operand(1) && report.raw_operand(0) != report.raw_operand(1);
  return {report.operand(0, alike), report.operand(1, alike)};
}

/// The lines of a quoted and escaped string.
std::vector<std::string> lines_of(StringRef quoted) {
  std::vector<std::string> lines(1);
  if (quoted.size() < 2 || !quoted.consume_front("\"") || !quoted.consume_back("\""))
    return {quoted.str()};
  for (size_t i = 0; i < quoted.size(); ++i) {
    const StringRef next = quoted.substr(i, quoted[i] == '\\' ? 2 : 1);
    i += next.size() - 1;
    if (next == "\\n")
      lines.emplace_back();
    else
      lines.back() += next;
  }
  return lines;
}

/// One hunk of a unified diff, from the first line that differs to the last.
std::string difference(StringRef a_text, StringRef b_text) {
  constexpr size_t k_context = 2;
  const std::vector<std::string> a = lines_of(a_text), b = lines_of(b_text);
  if ((a.size() == 1 && b.size() == 1) || a == b)
    return "";
  const size_t common = std::min(a.size(), b.size());
  size_t head = 0, tail = 0;
  while (head < common && a[head] == b[head])
    ++head;
  while (head + tail < common && a[a.size() - 1 - tail] == b[b.size() - 1 - tail])
    ++tail;
  const size_t first = head - std::min(head, k_context);
  const size_t unshown = tail - std::min(tail, k_context);
  const auto range = [&](const char *sign, size_t size) {
    return size == head + tail
               ? ""
               : sign + to_string(first + 1) + "," + to_string(size - unshown - first) + " ";
  };
  std::string text = "\nWith diff:\n@@ " + range("-", a.size()) + range("+", b.size()) + "@@\n";
  const auto show = [&](char mark, const std::vector<std::string> &lines, size_t from, size_t to) {
    for (size_t i = from; i < to; ++i)
      text += mark + lines[i] + "\n";
  };
  show(' ', a, first, head);
  show('-', a, head, a.size() - tail);
  show('+', b, head, b.size() - tail);
  show(' ', a, a.size() - tail, a.size() - unshown);
  return text;
}

std::string equality(const DeviceReport &report, StringRef note) {
  const auto [a, b] = operands(report);
  const auto side = [](const std::string &source, const std::string &value) {
    return "\n  " + source + (value == source ? "" : "\n    Which is: " + value);
  };
  return "Expected equality of these values:" + side(report.source(0), a) +
         side(report.source(1), b) + note.str() + difference(a, b);
}

std::string comparison(const DeviceReport &report, const char *relation, const char *note = "") {
  const auto [a, b] = operands(report);
  return "Expected: (" + report.source(0) + ") " + relation + " (" + report.source(1) + ")" + note +
         ", actual: " + a + " vs " + b;
}

std::string boolean(const DeviceReport &report, const char *actual, const char *expected) {
  const std::string why = report.operand(0);
  return "Value of: " + report.source(0) + "\n  Actual: " + actual +
         (why.empty() ? "" : " (" + why + ")") + "\nExpected: " + expected;
}

std::string evaluates(const DeviceReport &report, size_t source, size_t operand) {
  return report.source(source) + " evaluates to " + report.operand(operand);
}

std::string nearness(const DeviceReport &report) {
  const auto a = std::bit_cast<double>(report.scalar(0));
  const auto b = std::bit_cast<double>(report.scalar(1));
  const auto bound = std::bit_cast<double>(report.scalar(2));
  std::string text = "The difference between " + report.source(0) + " and " + report.source(1) +
                     " is " + real(std::fabs(a - b)) + ", which exceeds " + report.source(2) +
                     ", where\n" + evaluates(report, 0, 0) + ",\n" + evaluates(report, 1, 1) +
                     ", and\n" + evaluates(report, 2, 2) + ".";
  const double smaller = std::fmin(std::fabs(a), std::fabs(b));
  const double gap = std::nextafter(smaller, INFINITY) - smaller;
  if (!std::isnan(a - b) && bound > 0 && bound < gap)
    text += "\nDoubles of this size are " + real(gap) + " apart, so only equal ones can pass.";
  return text;
}

std::string predicate(const DeviceReport &report) {
  const size_t count =
      std::min<size_t>(StringRef(report.field(Field::Source)).count(protocol::k_source_separator),
                       protocol::k_max_operands);
  std::string arguments, values;
  for (size_t i = 0; i < count; ++i) {
    arguments += (i == 0 ? "" : ", ") + report.source(i + 1);
    values += "\n" + evaluates(report, i + 1, i);
  }
  return report.source(0) + "(" + arguments + ") evaluates to false, where" + values;
}

std::string error_number(const DeviceReport &report) {
  const auto named = [&](size_t index) {
    return report.operand(index) + " (" + strerror(static_cast<int>(report.scalar(index))) + ")";
  };
  return "Value of: errno\n  Actual: " + named(0) + "\nExpected: " + report.source(0) +
         "\nWhich is: " + named(1);
}

std::string position(uint64_t index, const Extent &size) {
  return "(" + to_string(index % size[0]) + "," + to_string(index / size[0] % size[1]) + "," +
         to_string(index / size[0] / size[1]) + ")";
}

/// What the threads have in common, if anything.
std::string pattern(const protocol::CheckTally &site, uint64_t lowest, const Grid &grid) {
  const uint64_t block = grid.threads_per_block();
  const bool one_block = lowest / block == site.highest / block;
  if (site.count < 2)
    return "";
  if (std::has_single_bit(site.lanes))
    return ", always lane " + to_string(std::countr_zero(site.lanes));
  if (one_block && site.count == block)
    return ", all of block " + position(lowest / block, grid.blocks);
  if (site.highest - lowest + 1 == site.count)
    return ", threads " + to_string(lowest) + " to " + to_string(site.highest);
  if (one_block && grid.thread_count() > block)
    return ", all in block " + position(lowest / block, grid.blocks);
  return ", between threads " + to_string(lowest) + " and " + to_string(site.highest);
}

} // namespace

std::string DeviceReport::source(size_t index) const {
  StringRef rest = field(Field::Source);
  for (; index > 0; --index)
    rest = rest.split(protocol::k_source_separator).second;
  return rest.split(protocol::k_source_separator).first.str();
}

std::string DeviceReport::operand(size_t index, bool all_digits) const {
  return render(raw_operand(index), all_digits);
}

uint64_t DeviceReport::scalar(size_t index) const {
  uint64_t bits = 0;
  if (raw_operand(index).size() == 1 + sizeof bits)
    std::memcpy(&bits, raw_operand(index).data() + 1, sizeof bits);
  return bits;
}

std::string check_text(const DeviceReport &report) {
  switch (report.head.kind) {
  case ReportKind::Explicit:
    return report.head.severity == protocol::Severity::Skip ? "" : "Failed";
  case ReportKind::True: return boolean(report, "false", "true");
  case ReportKind::False: return boolean(report, "true", "false");
  case ReportKind::Equal: return equality(report, "");
  case ReportKind::CaseEqual: return equality(report, "\nIgnoring case");
  case ReportKind::NotEqual: return comparison(report, "!=");
  case ReportKind::CaseNotEqual: return comparison(report, "!=", " (ignoring case)");
  case ReportKind::Less: return comparison(report, "<");
  case ReportKind::LessEqual: return comparison(report, "<=");
  case ReportKind::Greater: return comparison(report, ">");
  case ReportKind::GreaterEqual: return comparison(report, ">=");
  case ReportKind::Near: return nearness(report);
  case ReportKind::Predicate: return predicate(report);
  case ReportKind::Errno: return error_number(report);
  case ReportKind::NoFatalFailure:
    return "Expected: " + report.source(0) +
           " doesn't generate new fatal failures in the current thread.\n  Actual: it does.";
  default: return report.operand(0);
  }
}

std::string with_context(std::string text, const DeviceReport &report) {
  if (const std::string streamed = render(report.field(Field::Streamed)); !streamed.empty())
    text += (text.empty() ? "" : "\n") + streamed;
  StringRef traces = report.field(Field::Traces);
  if (!traces.empty())
    text += "\nGoogle Test trace:";
  for (protocol::TraceHead head{}; traces.size() >= sizeof head;) {
    std::memcpy(&head, traces.data(), sizeof head);
    const StringRef file = traces.substr(sizeof head, head.file_size);
    const StringRef pieces = traces.substr(sizeof head + file.size(), head.text_size);
    text += "\n" + file.str() + ":" + to_string(head.line) + ": " + render(pieces);
    traces = traces.drop_front(sizeof head + file.size() + pieces.size());
  }
  return text;
}

std::string threads_text(const DeviceReport &shown, const protocol::CheckTally *site,
                         uint32_t at_least, const Grid &grid) {
  const uint64_t total = grid.thread_count();
  const uint64_t thread = shown.head.thread;
  const bool is_sweep = shown.head.kind == ReportKind::Sweep;
  std::string text = shown.head.severity == protocol::Severity::Skip ? "Skipped on " : "Failed on ";
  if (is_sweep) {
    const uint64_t inputs = site ? site->items : shown.head.items;
    text += (site || total == 1 ? "" : "at least ") + to_string(inputs) +
            (inputs == 1 ? " input" : " inputs");
    return text + ". Shown: the worst.";
  }
  const uint64_t count = site ? site->count : at_least;
  if (count == total)
    text += "all " + to_string(total) + " threads";
  else
    text += (site ? "" : "at least ") + to_string(count) + " of " + to_string(total) + " threads" +
            (site ? pattern(*site, thread, grid) : "");
  const uint64_t block = grid.threads_per_block();
  return text + ". Shown: block " + position(thread / block, grid.blocks) + ", thread " +
         position(thread % block, grid.threads) + ".";
}

} // namespace gridtest::loader
