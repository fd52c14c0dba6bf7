// The table for a terminal, and LCOV's tracefile.
#include "coverage/reports.h"
#include "loader/support/error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace gridtest::coverage {
namespace {

std::string table_row(const std::string &name, size_t width, const Shares &shares) {
  std::string row = name + std::string(width - name.size(), ' ');
  for (const Share share : shares)
    row += llvm::formatv(
        "{0,22}",
        share.all == 0
            ? "-"
            : llvm::formatv("{0}/{1} {2,6}", share.covered, share.all, percentage(share)).str());
  return row + "\n";
}

/// The format has no way to quote.
std::string lcov_name(std::string name, llvm::StringRef forbidden) {
  std::ranges::replace_if(name, [&](char letter) { return forbidden.contains(letter); }, '_');
  return name;
}

void add_branches(const File &file, llvm::raw_ostream &out) {
  std::map<uint32_t, unsigned> conditions; // On each line so far.
  for (const auto &[place, branch] : file.branches) {
    const uint32_t line = place.front().first;
    const unsigned condition = conditions[line]++;
    const bool is_reached = branch.counts[0].value_or(0) + branch.counts[1].value_or(0) != 0;
    for (const unsigned side : {0, 1})
      if (const std::optional<uint64_t> count = branch.counts[side])
        out << "BRDA:" << line << ',' << condition << ',' << side << ','
            << (is_reached ? std::to_string(*count) : "-") << '\n';
  }
}

} // namespace

std::string percentage(Share share) {
  const uint64_t tenths = share.all != 0 ? share.covered * 1000 / share.all : 0;
  return llvm::formatv("{0}.{1}%", tenths / 10, tenths % 10);
}

std::string table_text(const Coverage &coverage) {
  llvm::SmallString<128> here;
  std::ignore = llvm::sys::fs::current_path(here);
  std::vector<std::pair<std::string, Shares>> rows;
  for (const auto &[path, file] : coverage.files) {
    llvm::StringRef name = path;
    name.consume_front((here + "/").str());
    file.count(rows.emplace_back(loader::printable(lcov_name(name.str(), "\n")), Shares()).second);
  }
  rows.emplace_back("Total", coverage.totals());
  size_t width = llvm::StringRef("Covered").size();
  for (const auto &[name, shares] : rows)
    width = std::max(width, name.size());
  std::string text = "\nCovered" + std::string(width - 7, ' ') +
                     llvm::formatv("{0,22}{1,22}{2,22}\n", "Lines", "Functions", "Branches").str();
  for (const auto &[name, shares] : rows)
    text += table_row(name, width, shares);
  return text;
}

std::string lcov_text(const Coverage &coverage) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const auto &[path, file] : coverage.files) {
    Shares shares;
    file.count(shares);
    out << "SF:" << lcov_name(path, "\r\n") << '\n';
    std::map<std::string, unsigned> uses;
    std::string counts;
    for (const auto &[start, function] : file.functions) {
      std::string name = lcov_name(function.name, ",\r\n");
      if (const unsigned earlier = uses[name]++)
        name += "." + std::to_string(earlier);
      out << "FN:" << start.first << ',' << name << '\n';
      counts += "FNDA:" + std::to_string(function.count) + "," + name + "\n";
    }
    out << counts << "FNF:" << shares[1].all << "\nFNH:" << shares[1].covered << '\n';
    add_branches(file, out);
    out << "BRF:" << shares[2].all << "\nBRH:" << shares[2].covered << '\n';
    for (const auto &[line, count] : file.lines)
      out << "DA:" << line << ',' << count << '\n';
    out << "LF:" << shares[0].all << "\nLH:" << shares[0].covered << "\nend_of_record\n";
  }
  return text;
}

} // namespace gridtest::coverage
