// Reads an image's table of facts, which protocol/facts.h describes.
#pragma once

#include "simulator/core/access.h"
#include "simulator/core/launch.h"

#include <string_view>
#include <unordered_map>

namespace gridtest::simulator {

using protocol::Fact;
using protocol::Role;

/// A row that makes no sense is ignored.
class FactTable {
public:
  /// `text` may hold a table anywhere, or none.
  explicit FactTable(std::string_view text);

  bool is_present() const { return version_ == protocol::k_facts_version; }
  /// Why the table cannot be read, or an empty string.
  std::string refusal() const;

  /// For the instruction with this line and column.
  Fact find(uint32_t line, uint32_t column) const;

  /// Appends the frames from `Fact::frames` outwards.
  void describe(uint32_t innermost, std::vector<SourceFrame> &frames) const;

private:
  struct Frame {
    uint32_t function, file, line, caller;
  };

  void read_row(std::string_view row);

  uint32_t version_ = 0;
  std::vector<std::string_view> strings_ = {""};
  std::vector<Frame> frames_ = {{}};
  std::unordered_map<uint64_t, Fact> facts_;
};

/// Replaces what an instruction shows by what its fact says.
void apply(const Fact &fact, Access &access);

Ordering fence_of(const Fact &fact);

} // namespace gridtest::simulator
