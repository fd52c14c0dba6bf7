// Starts a wave as the hardware does, from its kernel's descriptor, and runs it for a slice.
#include "simulator/amdgcn/wave.h"

#include "simulator/amdgcn/dispatch.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {

void Scratch::reserve(u64 bytes) {
  const u64 had = (reserved_ + 3) / 4 * lanes_;
  const u64 needed = (bytes + 3) / 4 * lanes_;
  if (needed > words_.size())
    words_.resize(needed);
  if (needed > had)
    std::fill_n(&words_[had], needed - had, k_poison_word);
  reserved_ = bytes;
}

void Scratch::read(unsigned lane, u64 offset, void *to, unsigned bytes) {
  for (unsigned i = 0; i < bytes; ++i)
    static_cast<std::byte *>(to)[i] = byte(lane, offset + i);
}

void Scratch::write(unsigned lane, u64 offset, const void *from, unsigned bytes) {
  for (unsigned i = 0; i < bytes; ++i)
    byte(lane, offset + i) = static_cast<const std::byte *>(from)[i];
}

static std::atomic<void *> spare_room;

void *Wave::operator new(size_t size, std::align_val_t alignment) {
  void *room = spare_room.exchange(nullptr);
  return room != nullptr ? room : ::operator new(size, alignment);
}

void Wave::operator delete(void *room, std::align_val_t alignment) {
  ::operator delete(spare_room.exchange(room), alignment);
}

// The registers are left alone until `start`, so that those of no use to the kernel cost nothing.
Wave::Wave(const Dispatch &dispatch)
    : dispatch(dispatch), program(dispatch.program()), width(dispatch.kernel().mode.lanes()),
      all_lanes(lowest_lanes(width)), allocated(dispatch.kernel().registers), scratch(width) {}

void Wave::set_block_position() {
  const KernelDescription &kernel = dispatch.kernel();
  const Processor &processor = program.processor();
  u32 *next = std::ranges::copy(dispatch.user_registers(), words).out;
  const Dim3 block = block_position();
  const u32 position[] = {block.x, block.y, block.z};
  for (unsigned axis = 0; axis < 3; ++axis)
    if (kernel.wants_block_position[axis])
      *next++ = position[axis];
  // The wave's offset in scratch memory. Here each has its own.
  if (processor.has_stack_buffer && kernel.has_scratch)
    *next = 0;
  if (processor.has_block_ids_in_ttmp) {
    words[k_ttmp + 7] = block.z << 16 | (block.y & 0xffff);
    words[k_ttmp + 8] = index() << 25;
    words[k_ttmp + 9] = block.x;
  }
}

void Wave::set_thread_positions() {
  u32 *const vectors = &words[k_first_row + k_first_vector_row * width];
  const unsigned coordinates = std::min(dispatch.kernel().thread_coordinates, 3U);
  const bool are_separate = program.processor().has_separate_thread_ids;
  const u32 wanted = lowest_lanes(10 * coordinates);
  const Dim3 size = block_threads();
  Dim3 at = thread_position(0);
  for (const unsigned lane : each_lane(live())) {
    vectors[lane] = (at.x | at.y << 10 | at.z << 20) & wanted;
    if (++at.x == size.x)
      at = at.y + 1 == size.y ? Dim3{0, 0, at.z + 1} : Dim3{0, at.y + 1, at.z};
  }
  for (unsigned axis = coordinates; are_separate && axis-- != 0;)
    for (const unsigned lane : each_lane(live()))
      vectors[axis * width + lane] = vectors[lane] >> 10 * axis & 1023;
}

void Wave::start() {
  const KernelDescription &kernel = dispatch.kernel();
  u32 *const vectors = &words[k_first_row + k_first_vector_row * width];
  std::fill_n(words, k_zero, k_poison_word);
  std::fill_n(&words[k_zero], k_max_lanes, 0);
  std::fill_n(vectors, allocated.vectors * width, k_poison_word);
  std::fill_n(vectors + k_vector_registers * width, allocated.accumulators * width, k_poison_word);
  words[k_scc] = 0;
  set_block_position();
  set_thread_positions();
  write64({k_exec, k_exec + 1}, 0, live());
  update_active_lanes();
  mode.bits = kernel.mode.bits | (is_checked() ? Mode::k_is_checked : 0);
  undefined.assign(is_checked() ? k_rows + k_zero : 0, {});
  has_had_undefined = false;
  calls.clear();
  scratch.reserve(0);
  // A kernel's entry was checked when its code object was read.
  current = program.trace(kernel.entry, mode)->steps.data();
  resume = nullptr;
}

Stop Wave::run(uint32_t allowed) {
  budget = counted_budget = allowed;
  thread_instructions = 0;
  if (const Step *step =
          resume != nullptr ? resume : enter(*program.trace(dispatch.kernel().entry, mode)))
    step->run[only_lane / k_many_lanes](*this, step, only_lane);
  count_thread_instructions();
  count(allowed - budget, thread_instructions);
  if (warmth.is_reached_by(allowed - budget))
    program.fuse();
  return stop;
}

void Wave::callers(unsigned /*lane*/, std::vector<uint64_t> &pcs) const {
  constexpr size_t k_deepest = 64;
  for (size_t depth = 0; depth < std::min(calls.size(), k_deepest); ++depth)
    pcs.push_back(calls[calls.size() - 1 - depth].pc);
}

void Wave::stored_bytes(unsigned lane, std::span<std::byte, 64> bytes) const {
  const u32 *data = &words[current->source[2].word[0] + lane];
  for (unsigned word = 0; word * 4 < current->access.size; ++word)
    std::memcpy(&bytes[4 * word], &data[word * width], 4);
}

bool Wave::grow_private(const Access &access, unsigned lane, u64 offset) {
  constexpr u64 k_growth = 64;
  const u64 end = offset + access.size;
  const u64 limit = launch().private_bytes;
  // The core words the fault, or lets the wave run on to learn how much stack it needs. A register
  // is saved for all lanes, even those that have no thread.
  if (end > limit && locate({.space = Space::Private, .kind = access.kind, .size = access.size},
                            has_lane(live(), lane) ? lane : leader(), offset) == nullptr)
    return false;
  scratch.reserve(std::max(end, std::min((end + k_growth - 1) / k_growth * k_growth, limit)));
  return true;
}

const Step *Wave::fail_at(const Step &step, Termination ending, std::string what) {
  current = &step;
  return pause(&step, fail(ending, leader(), std::move(what)));
}

const Step *Wave::lacks_registers(const Trace &trace) {
  return fail_at(trace.steps.front(), Termination::IllegalInstruction,
                 "The code uses more vector registers than the " +
                     std::to_string(allocated.vectors + allocated.accumulators) +
                     " that its kernel declares. Link the image with full LTO.");
}

} // namespace gridtest::simulator::amdgcn
