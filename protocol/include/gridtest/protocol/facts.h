// What the plugin knows of an image's instructions, and machine code no longer shows.
//
// The facts are a table of text. PTX holds it as comments, and an AMD code object in a section that
// is never loaded. An instruction finds its row by its line and column in the line table. Each row
// starts with `k_fact_prefix`. The first gives the version, and the others are:
//
//   s TEXT                       A string, with %XX for an unusual byte. Numbered from 1.
//   f FUNCTION FILE LINE CALLER  A frame: two strings, a line, and an earlier frame or 0. From 1.
//   i LINE COLUMN ...            An instruction, followed by the members of its `Fact`.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

inline constexpr uint32_t k_facts_version = 1;
inline constexpr char k_fact_prefix[] = "//# ";
inline constexpr char k_facts_heading[] = "//# gridtest-facts ";
inline constexpr char k_facts_section[] = ".debug_gridtest_facts";

/// In an image that has the table, the columns from here on are its keys.
inline constexpr unsigned k_first_fact_column = 32768;

/// Images from before the table have only these two marks. The first is on atomic and volatile
/// accesses, and the second stands for `Role::Speculative`.
inline constexpr unsigned k_ordered_column = 65000;
inline constexpr unsigned k_speculative_column = 65001;

/// The threads that an atomic or a fence includes. A system here has one device's worth of them.
enum class Scope : uint8_t { None, Warp, Block, Device };

enum class Role : uint8_t {
  Other,
  Volatile,
  Atomic,      ///< Also every access of a loop that stands for one update.
  Fence,       ///< On AMD a no-op beside it, since a fence may have no instruction of its own.
  Speculative, ///< An access that only copies, or a load whose result may well go unused.
  Offset,      ///< A complement of the offset at which a local variable is about to be accessed.
  Unwritten,   ///< A complement that gives a local variable its value until one is assigned.
};

struct Fact {
  Role role = Role::Other;
  Scope scope = Scope::None;
  bool acquires = false;
  bool releases = false;
  bool polls = false; ///< A load in a loop that waits for memory to change.
  uint32_t begin = 0; ///< Of the shared variable that is accessed; for `Offset`, the access's size.
  uint32_t size = 0;  ///< Of that variable, or of the local one. 0 if unknown.
  uint32_t frames = 0; ///< The innermost of the inlined frames that PTX's line table lacks, or 0.
};

} // namespace gridtest::protocol
