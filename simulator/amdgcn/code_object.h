// An AMD code object as a runtime's loader sees it: segments, relocations, symbols and kernels.
#pragma once

#include "simulator/amdgcn/processor.h"
#include "simulator/amdgcn/step.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridtest::simulator::amdgcn {

/// What a kernel's descriptor and metadata say.
struct KernelDescription {
  u32 entry = 0;
  Mode mode;
  RegisterCount registers;
  u32 shared_bytes = 0;
  u32 private_bytes = 0;
  u32 argument_bytes = 0;
  u32 max_threads = 0; ///< Of a block.
  bool has_scratch = false;
  bool has_dynamic_stack = false;
  u16 properties = 0; ///< Which user registers it wants, as in the descriptor.
  unsigned user_registers = 0;
  unsigned preloaded_words = 0; ///< Of its arguments, which follow the other user registers.
  unsigned first_preloaded_word = 0;
  bool wants_block_position[3] = {};
  unsigned thread_coordinates = 1;
  std::string refusal; ///< What it asks for that is not simulated. Empty if nothing.
};

struct Symbol {
  std::string_view name;
  u64 offset = 0;
  u64 size = 0;
  bool is_function = false;
  bool is_local = false;
  std::optional<KernelDescription> kernel = {}; ///< If it is a descriptor.
};

struct Section {
  std::string_view name;
  std::span<const uint8_t> bytes;
};

enum class Defect : u8 { None, Malformed, UnknownProcessor, OtherProcessor, Undefined };

class CodeObject {
public:
  /// Keeps a copy. Nothing else is valid unless `defect` is `None`.
  CodeObject(std::span<const uint8_t> file, const Processor &processor);
  CodeObject(const CodeObject &) = delete;

  /// Writes the segments, relocated for `base`, to `size` zeroed bytes.
  void place(std::byte *to, u64 base) const;

  /// The named ranges. A part of a writable section that lies in none is padding.
  std::vector<Object> objects() const;

  Defect defect = Defect::None;
  std::string explanation;
  u64 size = 0;
  u64 read_only_bytes = 0;
  u64 code_offset = 0;
  std::span<const uint8_t> code;
  std::vector<Symbol> symbols; ///< Sorted by offset.
  std::vector<Section> debug_sections;

private:
  friend class CodeObjectReader;

  struct Segment {
    u64 offset;
    std::span<const uint8_t> bytes;
  };
  struct Relocation {
    u64 offset;
    u64 target;
  };

  std::vector<uint8_t> file_;
  std::vector<Segment> segments_;
  std::vector<Relocation> relocations_;
};

} // namespace gridtest::simulator::amdgcn
