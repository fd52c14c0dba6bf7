// Tells an access that the compiler has widened from one that overruns its object.
//
// Hardware cannot fault within an aligned word or vector of which some byte exists, and the back
// ends count on that in two ways.
//   - They round a load up to a power of two. It is valid if the code uses none of the extra bytes.
//   - They update a narrow atomic as a whole word, often in a loop that begins with a load. The
//     update is valid if it leaves the other bytes as they were, and the load if an update follows.
//     Both are let through, and judged when that is known.
#include "simulator/core/block.h"

#include <algorithm>

namespace gridtest::simulator {
namespace {

/// Slices after which a load is no longer taken for the start of an update.
constexpr unsigned k_longest_wait = 256;

} // namespace

uint64_t Warp::valid_bytes(Space space, uint64_t address, unsigned size) {
  const auto is_valid = [&](uint64_t byte) {
    if (space == Space::Shared)
      return shared_.admits(byte, 1);
    const Window *window = &windows_->slot(byte);
    if (!window->covers(byte, 1))
      window = windows_->fill(byte, 1, launch_->device);
    return window != nullptr && window->is_live(byte, 1);
  };
  uint64_t valid = 0;
  for (unsigned index = 0; index < size; ++index)
    valid |= uint64_t{is_valid(address + index)} << index;
  return valid;
}

/// For an access that no one object holds.
std::byte *Warp::locate_widened(Space space, const Access &access, unsigned lane,
                                uint64_t address) {
  const auto refused = [&] {
    return refuse(StackTrace::of(*this, lane), access, address,
                  explain_refusal(space, access, address));
  };
  const bool is_word = access.size == 4;
  if (access.size < 4 || !std::has_single_bit(access.size) || address % access.size != 0 ||
      access.kind == AccessKind::Store || (access.kind == AccessKind::Update && !is_word))
    return refused();
  const uint64_t valid = valid_bytes(space, address, access.size);
  if (valid == 0 || (!is_word && (valid & 1) == 0))
    return refused();

  // The checkers see the part that lies in the first object.
  const unsigned first = std::countr_zero(valid);
  Access part = access;
  part.alignment = 1;
  part.size = std::countr_one(valid >> first);
  if (space == Space::Global) {
    const Window &window = *windows_->fill(address + first, 1, launch_->device);
    part.size = std::min<uint64_t>(part.size, window.begin + window.size - (address + first));
  }

  const unsigned used =
      access.writes() ? access.size : launch_->code->bytes_used(pc(lane), access.size);
  const bool is_rounded_up =
      is_word ? used != 0 && used < 4 && used <= first + part.size : used <= part.size;
  if (!is_rounded_up && !is_word)
    return refused();
  part.is_guess = !access.writes() && !is_rounded_up;
  std::byte *place = space == Space::Shared ? locate_shared(part, lane, address + first)
                                            : locate_global(part, lane, address + first);
  if (place == nullptr)
    return nullptr;
  place -= first;
  if (is_rounded_up)
    return place;

  uint32_t outside = 0;
  for (unsigned index = 0; index < 4; ++index)
    outside |= (valid >> index & 1) != 0 ? 0 : 0xffU << 8 * index;
  std::vector<Block::Widened> &open = block_->widened_;
  const auto is_alike = [&](const Block::Widened &earlier) {
    return earlier.warp == this && earlier.lane == lane && earlier.place == place;
  };
  // Lanes that update one address together are located as one.
  std::erase_if(open, [&](const Block::Widened &load) {
    return load.warp == this && load.place == place && !load.access.writes() &&
           (access.writes() || load.lane == lane);
  });
  if (!access.writes() || std::ranges::none_of(open, is_alike))
    open.push_back({this, lane, StackTrace::of(*this, lane), space, access, address, place, outside,
                    load<uint32_t>(place)});
  return place;
}

/// Judges this warp's open accesses: after a slice, or as a lane begins an ordered access to
/// `address`. Returns false if one was an overrun.
bool Warp::settle_widened(unsigned lane, uint64_t address) {
  const bool after_slice = lane == k_max_lanes;
  for (Block::Widened &open : block_->widened_) {
    if (open.warp != this)
      continue;
    open.age += after_slice ? 1 : 0;
    const bool has_spilled = ((load<uint32_t>(open.place) ^ open.before) & open.outside) != 0;
    const bool has_moved_on = !has_lane(live_, open.lane) || open.age > k_longest_wait ||
                              (open.lane == lane && open.address != address);
    if (open.access.writes() ? has_spilled : has_moved_on) {
      refuse(open.site, open.access, open.address,
             explain_refusal(open.space, open.access, open.address));
      return false;
    }
  }
  // The lanes of one instruction are all located before any of them writes.
  if (after_slice)
    std::erase_if(block_->widened_, [&](const Block::Widened &open) {
      return open.warp == this && open.access.writes();
    });
  return true;
}

} // namespace gridtest::simulator
