// A warp's asynchronous copies that have been issued and have not landed.
#pragma once

#include "simulator/ptx/instruction.h"

#include <array>

namespace gridtest::simulator::ptx {

/// Up to 16 bytes of a copy. The source has been read.
struct CopyPiece {
  uint64_t address = 0; ///< Generic.
  uint8_t size = 0;
  bool has_landed = false;
  std::array<std::byte, 16> bytes = {};
  uint32_t group = 0; ///< How many groups its thread had committed.
  /// The generic address of the mbarrier that tracks it, or 0; and in which phase.
  uint64_t barrier = 0;
  uint8_t phase = 0;
};

struct Copies {
  /// Bulk copies have groups of their own.
  struct Queue {
    std::vector<CopyPiece> pieces;
    uint32_t groups = 0;
  };

  /// For each lane: its ordinary queue, then its bulk one. Empty until the first copy.
  std::vector<std::array<Queue, 2>> lanes;
  uint64_t tracked = 0;               ///< How many pieces wait for an mbarrier.
  const CopyPiece *landing = nullptr; ///< The piece that is being written.
};

/// Lands the bulk copies to global memory of lanes that exit. False if the launch has failed.
bool finish_copies(PtxWarp &warp, Mask mask);

} // namespace gridtest::simulator::ptx
