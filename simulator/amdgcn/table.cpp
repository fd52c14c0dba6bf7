// Builds the table of instructions, on first use.
#include "simulator/amdgcn/table.h"

#include "simulator/amdgcn/statement.h"

#include <unordered_map>

namespace gridtest::simulator::amdgcn {

struct Table::Rows {
  std::unordered_map<std::string, Row> by_name{2048};
};

// The rows are never freed: a kernel may still be running when the process exits.
Table::Table() : rows_(new Rows) {
  for (const auto add_family :
       {add_scalar_rows, add_integer_rows, add_dot_rows, add_float_rows, add_conversion_rows,
        add_comparison_rows, add_lane_rows, add_control_rows})
    add_family(*this);
}

const Row *Table::find(std::string_view name) {
  static const Table table;
  const auto found = table.rows_->by_name.find(std::string(name));
  return found == table.rows_->by_name.end() ? nullptr : &found->second;
}

void Table::add(std::string_view names, const Row &row) {
  for (const std::string_view name : split(names, ' '))
    rows_->by_name.emplace(name, row);
}

void Table::reversed(std::string_view names, std::string_view original) {
  Row row = rows_->by_name.at(std::string(original));
  row.reversed = true;
  add(names, row);
}

std::string Table::typed(std::string_view names, std::string_view suffix) {
  std::string result;
  for (std::string_view name : split(names, ' ')) {
    const bool clamps = strip_suffix(name, "/clamp");
    result.append(name).append(suffix).append(clamps ? "/clamp " : " ");
  }
  result.pop_back();
  return result;
}

} // namespace gridtest::simulator::amdgcn
