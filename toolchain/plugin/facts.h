// What the passes that find facts about instructions share. See protocol/facts.h.
#pragma once

#include "gridtest/protocol/facts.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

namespace gridtest::toolchain {

/// Collects an image's table of facts.
class FactWriter {
public:
  /// The location by which an instruction at `location` finds its fact.
  llvm::DILocation *add(llvm::DILocation &location, const protocol::Fact &fact);

  /// A value for `Fact::frames`. Gridtest's own frames are left out.
  uint32_t add_frames(const llvm::DILocation *innermost);

  void write_to(llvm::Module &module) const;

private:
  uint32_t add_row(char kind, const std::string &row, uint32_t &count);
  uint32_t add_string(llvm::StringRef text);

  std::string text_;
  llvm::StringMap<uint32_t> numbers_;
  llvm::DenseMap<unsigned, unsigned> columns_used_; ///< For each line.
  uint32_t strings_ = 0;
  uint32_t frames_ = 0;
};

llvm::DILocation *with_column(const llvm::DILocation &location, unsigned column);

/// The volatile loads, and the inline assembly, by which threads wait for each other.
llvm::DenseSet<const llvm::Instruction *> find_polls(llvm::Module &module);

/// Sets a fact's bounds, if the instruction accesses one known variable in AMD's shared memory.
void find_shared_bounds(const llvm::Instruction &instruction, protocol::Fact &fact);

/// Sets a fact's role, if the instruction is one that locals.cpp has added.
void find_local_role(const llvm::Instruction &instruction, protocol::Fact &fact);

} // namespace gridtest::toolchain
