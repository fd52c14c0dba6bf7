// Source lines, inlined frames and the plugin's facts, from a code object's DWARF.
#pragma once

#include "simulator/amdgcn/code_object.h"
#include "simulator/core/facts.h"

#include <memory>

namespace gridtest::simulator::amdgcn {

class DebugInfo {
public:
  explicit DebugInfo(const CodeObject &object);
  ~DebugInfo();

  /// Appends at least one frame. Without DWARF it has only the function's name.
  void describe(u64 pc, std::vector<SourceFrame> &frames, bool is_absolute = false);
  /// Where each row of the line table starts that has a line.
  std::vector<u64> line_starts();
  const FactTable &facts() const { return facts_; }
  Fact fact(u64 pc);

private:
  struct Dwarf;

  const CodeObject &object_;
  std::unique_ptr<Dwarf> dwarf_;
  FactTable facts_;
};

} // namespace gridtest::simulator::amdgcn
