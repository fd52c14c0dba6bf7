// Checks and translates the accesses that the inline fast path declines, and words the bad ones.
#include "gridtest/protocol/coverage.h"
#include "simulator/core/block.h"

#include <algorithm>

namespace gridtest::simulator {
namespace {

/// A private address this far out is a stray pointer, not a deep stack.
constexpr uint64_t k_stray_private_offset = uint64_t{1} << 28;

/// Sets `places` for addresses that all lie in [first, first + span], and says whether they do.
template <unsigned Lanes>
[[gnu::always_inline]] inline bool
translate(LaneMask lanes, const uint64_t *__restrict addresses, std::byte **__restrict places,
          uint64_t first, uint64_t span, uint64_t alignment, uintptr_t host, uint64_t lane_stride) {
  // The top bit ends up set for an address that is below, above or misaligned.
  uint64_t bad = 0;
  for (uint64_t lane = 0; lane < Lanes; ++lane) {
    const uint64_t offset = addresses[lane] - first;
    bad |= (offset | (span - offset) | -(addresses[lane] & (alignment - 1))) & lanes << (63 - lane);
    places[lane] = reinterpret_cast<std::byte *>(host + offset + lane * lane_stride);
  }
  return bad >> 63 == 0;
}

template <typename... Arguments>
GRIDTEST_VECTORIZED bool translate_with_vectors(unsigned width, Arguments... arguments) {
  return width == 32 ? translate<32>(arguments...) : translate<64>(arguments...);
}

/// The least and the greatest of the lanes' offsets in shared memory.
GRIDTEST_VECTORIZED std::pair<uint32_t, uint32_t> extremes(unsigned width, LaneMask lanes,
                                                           const uint64_t *addresses) {
  uint32_t low = UINT32_MAX, high = 0;
  for (unsigned half = 0; half < width; half += 32)
    for (uint32_t lane = 0, bits = lanes >> half; lane < 32; ++lane) {
      const uint32_t offset = addresses[half + lane];
      const uint32_t if_active = -(bits >> lane & 1);
      low = std::min(low, offset | ~if_active);
      high = std::max(high, offset & if_active);
    }
  return {low, high};
}

std::string describe_shared(const Launch &launch, uint64_t offset) {
  const auto signed_offset = static_cast<uint64_t>(static_cast<int32_t>(offset));
  if (const Object *object = nearest_object(launch.shared_objects, signed_offset))
    return describe(*object, signed_offset - object->offset) + " in shared memory";
  return "offset " + std::to_string(static_cast<int32_t>(offset)) + " of the block's " +
         count_of(launch.shared_bytes, "byte") + " of shared memory";
}

std::string capitalized(std::string text) {
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

} // namespace

std::string describe(const Access &access) {
  constexpr const char *k_kinds[] = {"read", "write", "atomic update"};
  return k_kinds[static_cast<int>(access.kind)] + (" of " + count_of(access.size, "byte"));
}

std::string describe_place(const Launch &launch, bool is_shared, uint64_t address) {
  if (is_shared)
    return describe_shared(launch, address);
  if (machine().heap.contains(address))
    return machine().heap.describe(address).where;
  const std::shared_ptr<Allocation> allocation = machine().memory.find(address);
  return allocation ? describe(*allocation, address) : machine().memory.describe_stray(address);
}

void Warp::show(const Touch &touch) const {
  for (Observer *observer : block_->watchers_)
    observer->accessed(touch);
}

/// `window` is null for shared memory.
void Warp::show(const Access &access, unsigned lane, uint64_t address, std::byte *place,
                const Window *window) const {
  uint64_t addresses[k_max_lanes];
  std::byte *places[k_max_lanes];
  addresses[lane] = address;
  places[lane] = place;
  show({*this, access, lane_bit(lane), position(lane), addresses, 0, places,
        window != nullptr ? window->allocation : nullptr,
        window != nullptr && window->reach != nullptr, static_cast<uint32_t>(address),
        static_cast<uint32_t>(address + access.size)});
}

bool Warp::show_runs(const Access &access, uint64_t stride, const uint64_t *addresses,
                     std::byte *const *places, uint64_t begin, uint64_t end) const {
  uint64_t offset = addresses[0];
  const bool is_shared = resolve(access.space, offset) == Space::Shared;
  const Window &window = windows_->slot(addresses[0]);
  for (unsigned run = 0; run < lanes_ / k_run_lanes && !is_shared; ++run)
    if (const Window &other = windows_->slot(addresses[run]);
        other.allocation != window.allocation || other.writable != window.writable ||
        (other.reach == nullptr) != (window.reach == nullptr) || other.has_counters)
      return false;
  if (access.ordered)
    return false;
  show({*this, access, lowest_lanes(lanes_), position(0), addresses, addresses[0] - offset, places,
        is_shared ? nullptr : window.allocation, !is_shared && window.reach != nullptr,
        static_cast<uint32_t>(begin), static_cast<uint32_t>(end), std::countr_zero(k_run_lanes),
        static_cast<uint16_t>(stride)});
  return true;
}

void Polls::add(const std::byte *place) {
  const bool is_repeat = count != 0 && places[(count - 1) % k_kept] == place;
  const unsigned index = (is_repeat ? count - 1 : count++) % k_kept;
  places[index] = place;
  values[index] = load<uint32_t>(place);
}

bool Polls::has_changed() const {
  for (unsigned index = 0; index < std::min<uint64_t>(count, k_kept); ++index)
    if (load<uint32_t>(places[index]) != values[index])
      return true;
  return false;
}

const Window *Windows::fill(uint64_t address, uint64_t bytes, unsigned device) {
  std::shared_ptr<Allocation> &owner = owners_[slot_number(address)];
  Window &window = slot(address);
  window = {};
  if (!owner || !owner->contains(address, 1))
    owner = machine().memory.find(address);
  if (!owner || !owner->is_visible_to(device))
    return nullptr;

  constexpr uint64_t k_piece = Allocation::k_piece_bytes;
  const AllocationRequest &request = owner->request();
  const uint64_t offset = address - owner->base();
  uint64_t begin = offset / k_piece * k_piece;
  uint64_t end = std::min((offset + bytes + k_piece - 1) / k_piece * k_piece, request.size);
  window.writable = offset >= request.read_only_bytes;
  if (window.writable)
    begin = std::max(begin, request.read_only_bytes);
  else if (offset + bytes <= request.read_only_bytes)
    end = std::min(end, request.read_only_bytes);
  if (window.writable && request.only_objects) {
    const Object *object = find_object(request.objects, offset);
    if (object == nullptr)
      return nullptr;
    window.has_counters = object->name == protocol::k_coverage_counters_symbol;
    begin = std::max(begin, object->offset);
    end = std::min(end, object->offset + object->size);
  }
  window.begin = owner->base() + begin;
  window.size = end - begin;
  window.allocation = owner.get();
  machine().heap.clip(window, address);
  window.host = owner->bytes(window.begin - owner->base(), window.size);
  return &window;
}

void Windows::refresh() {
  const uint64_t generation = machine().memory.generation();
  if (std::exchange(generation_, generation) != generation)
    clear();
}

void Windows::clear() {
  std::ranges::fill(slots_, Window{});
  std::ranges::fill(owners_, nullptr);
}

std::byte *Warp::refuse(const StackTrace &site, const Access &access, uint64_t address,
                        const Refusal &refusal) {
  const char *adjective = refusal.ending == Termination::Misaligned ? "misaligned " : "invalid ";
  block_->failure_ = {
      {refusal.ending, address, access.writes()},
      finding_at(protocol::FindingKind::Fault, site,
                 capitalized(adjective + describe(access)) + ": " + refusal.where + ".")};
  block_->failure_->finding.text += refusal.details;
  interruption_ = Stop::Failed;
  return nullptr;
}

Refusal Warp::explain_refusal(Space space, const Access &access, uint64_t address) {
  if (space == Space::Shared)
    return {Termination::BadSharedAddress, describe_shared(*launch_, address)};
  const std::shared_ptr<Allocation> allocation = machine().memory.find(address);
  if (!allocation)
    return {Termination::BadAddress,
            hexadecimal(address) + " is " + machine().memory.describe_stray(address)};
  if (!allocation->is_visible_to(launch_->device))
    return {Termination::BadAddress,
            describe(*allocation, address) + ", to which this device has no access"};
  const Window *window = windows_->fill(address, access.size, launch_->device);
  const uint64_t offset = address - allocation->base();
  if (const Object *object = nearest_object(allocation->request().objects, offset);
      window == nullptr && object != nullptr)
    return {Termination::BadAddress, describe(*object, offset - object->offset)};
  if (window != nullptr && !window->is_live(address, access.size)) {
    const HeapPlace place = machine().heap.describe(address);
    return {Termination::BadAddress, place.where, place.history};
  }
  return {Termination::BadAddress, "it runs past the end, from " + describe(*allocation, address)};
}

/// A lost update needs a switch between a load and its store, so a seed aims for that place.
bool Warp::yields_before_store(const Access &access, unsigned lane) {
  if (!access.writes())
    last_store_pc_ = 0;
  if (access.kind != AccessKind::Store || access.stage != CopyStage::None ||
      std::exchange(last_store_pc_, pc(lane)) == pc(lane) || choose(2) == 0)
    return false;
  interruption_ = Stop::Preempted;
  return true;
}

std::byte *Warp::locate_slowly(const Access &access, unsigned lane, uint64_t address) {
  const Space space = resolve(access.space, address);
  if (address % access.alignment != 0)
    return refuse(
        StackTrace::of(*this, lane), access, address,
        {Termination::Misaligned, (space == Space::Global ? "the address " : "the offset ") +
                                      hexadecimal(address) + " is not a multiple of " +
                                      std::to_string(access.alignment)});
  std::byte *place = nullptr;
  if (space == Space::Private) {
    if (address >= k_stray_private_offset)
      return refuse(StackTrace::of(*this, lane), access, address,
                    {Termination::BadPrivateAddress,
                     "offset " + hexadecimal(address) + " is outside the thread's stack"});
    place = reserve_private(lane, address + access.size) ? private_memory(lane) + address : nullptr;
  } else if (access.ordered && !block_->widened_.empty() && !settle_widened(lane, address)) {
    return nullptr;
  } else if (!seeded_ || !yields_before_store(access, lane)) {
    place = space == Space::Shared ? locate_shared(access, lane, address)
                                   : locate_global(access, lane, address);
  }
  if (place != nullptr)
    bytes_moved_[access.writes()] += access.size;
  return place;
}

std::byte *Warp::locate_shared(const Access &access, unsigned lane, uint64_t offset) {
  if (!shared_.admits(offset, access.size))
    return locate_widened(Space::Shared, access, lane, offset);
  if (is_checked_)
    show(access, lane, offset, shared_.bytes + offset, nullptr);
  return shared_.bytes + offset;
}

std::byte *Warp::drop_store(const Access &access, unsigned lane, uint64_t address) {
  alignas(64) thread_local std::byte nowhere[256];
  refuse(StackTrace::of(*this, lane), access, address,
         explain_refusal(Space::Global, access, address));
  const std::optional<Failure> failure = std::exchange(block_->failure_, std::nullopt);
  const std::lock_guard lock(block_->grid_.late_mutex);
  if (!block_->grid_.late_failure)
    block_->grid_.late_failure = failure;
  return nowhere;
}

std::byte *Warp::locate_global(const Access &access, unsigned lane, uint64_t address) {
  const auto refuse_at = [&](const std::string &where) {
    return refuse(StackTrace::of(*this, lane), access, address, {Termination::BadAddress, where});
  };
  const Window *window = &windows_->slot(address);
  if (!window->covers(address, access.size))
    window = windows_->fill(address, access.size, launch_->device);
  if (window != nullptr && window->has_counters && window->covers(address, access.size))
    return window->host + (address - window->begin);
  if (access.ordered && !take_turn())
    return nullptr;
  if (window == nullptr && launch_->faults_late && access.kind == AccessKind::Store &&
      !machine().memory.find(address))
    return drop_store(access, lane, address);
  if (window == nullptr || !window->covers(address, access.size) ||
      !window->is_live(address, access.size))
    return locate_widened(Space::Global, access, lane, address);
  const Allocation &allocation = *window->allocation;
  // A runtime's own kernels copy for the host, which may write constants.
  if (access.writes() && !window->writable && launch_->is_checked)
    return refuse_at(describe(allocation, address) + ", which is constant");

  std::byte *place = window->host + (address - window->begin);
  if (access.ordered && allocation.request().placement == Placement::Host &&
      !allocation.request().is_managed) {
    if (!allocation.request().coherent)
      return refuse_at(describe(allocation, address) +
                       ", which is not coherent with the host while a kernel runs");
    if (access.kind == AccessKind::Update && !launch_->host_atomics)
      return refuse_at(describe(allocation, address) +
                       ", where this device's updates are not atomic");
    has_posted_ |= access.writes();
    if (access.writes())
      polls_.count = 0;
    if (!access.writes() && access.size >= 4 && address % 4 == 0)
      polls_.add(place);
  }
  if (is_checked_)
    show(access, lane, address, place, window);
  return place;
}

/// The common case: every lane's access lies in the object or window of the first lane's.
bool Warp::locate_together(const Access &access, LaneMask lanes, const uint64_t *addresses,
                           std::byte **places) {
  const uint64_t leader = addresses[first_lane(lanes)];
  uint64_t offset = leader;
  const Space space = resolve(access.space, offset);
  if (space != Space::Private && seeded_)
    return false;
  // Shared memory is the block's own, so an atomic there need not wait for the block's turn.
  if (access.ordered && space != Space::Private &&
      (space == Space::Global || is_checked_ || !block_->widened_.empty()))
    return false;

  Window range{leader - offset, private_reserved_, private_.data()};
  if (space == Space::Shared) {
    if (!shared_.admits(offset, access.size))
      return false;
    const Object *object = find_object(launch_->shared_objects, offset);
    const uint64_t begin = object != nullptr ? object->offset : 0;
    range = {range.begin + begin, shared_.ends[offset / 16] - begin, shared_.bytes + begin};
  } else if (space == Space::Global) {
    if (!windows_->slot(leader).covers(leader, access.size))
      windows_->fill(leader, access.size, launch_->device);
    range = windows_->slot(leader);
    if (!range.admits(access, leader) || range.has_counters)
      return false;
  }
  if (range.size < access.size ||
      !translate_with_vectors(lanes_, lanes, addresses, places, range.begin,
                              range.size - access.size, uint64_t{access.alignment},
                              reinterpret_cast<uintptr_t>(range.host),
                              uint64_t{space == Space::Private ? private_stride_ : 0}))
    return false;
  if (range.reach != nullptr)
    for (const unsigned lane : each_lane(lanes))
      if (!range.is_live(addresses[lane], access.size))
        return false;
  bytes_moved_[access.writes()] += uint64_t{access.size} * std::popcount(lanes);
  if (is_checked_ && space != Space::Private) {
    const auto [low, high] = extremes(lanes_, lanes, addresses);
    show({*this, access, lanes, position(first_lane(lanes)), addresses, leader - offset, places,
          range.allocation, range.reach != nullptr, low, high + access.size});
  }
  return true;
}

/// As a flag or a counter is.
bool Warp::is_one_global_address(const Access &access, LaneMask lanes, const uint64_t *addresses) {
  uint64_t leader = addresses[first_lane(lanes)];
  uint64_t differences = 0;
  for (const unsigned lane : each_lane(lanes))
    differences |= addresses[lane] ^ leader;
  return differences == 0 && resolve(access.space, leader) == Space::Global;
}

bool Warp::locate(const Access &access, LaneMask lanes, const uint64_t *addresses,
                  std::byte **places) {
  static const bool k_has_vectors = host_has_vectors();
  const bool is_several = (lanes & (lanes - 1)) != 0;
  if (is_several && k_has_vectors && locate_together(access, lanes, addresses, places))
    return true;

  if (is_several && access.ordered && !observed_ &&
      is_one_global_address(access, lanes, addresses)) {
    std::byte *place = locate(access, first_lane(lanes), addresses[first_lane(lanes)]);
    if (place == nullptr)
      return false;
    std::fill_n(places, lanes_, place);
    bytes_moved_[access.writes()] += uint64_t{access.size} * (std::popcount(lanes) - 1);
    return true;
  }

  const size_t stride = private_stride_;
  for (const unsigned lane : each_lane(lanes)) {
    places[lane] = locate(access, lane, addresses[lane]);
    if (places[lane] == nullptr)
      return false;
  }
  // Private memory moves when it grows.
  if (stride != private_stride_)
    for (const unsigned lane : each_lane(lanes))
      if (uint64_t offset = addresses[lane]; resolve(access.space, offset) == Space::Private)
        places[lane] = private_memory(lane) + offset;
  return true;
}

bool Warp::grow_private(unsigned lane, uint64_t bytes, bool beyond_limit) {
  uint64_t limit = beyond_limit ? bytes : launch_->private_bytes;
  if (bytes > limit) {
    if (!block_->overflow_)
      block_->overflow_ = {StackTrace::of(*this, lane), 0};
    block_->overflow_->bytes = std::max(block_->overflow_->bytes, bytes);
    interruption_ = Stop::Failed;
    if (bytes > limit + k_overflow_allowance)
      return false;
    limit = bytes;
  }

  const uint64_t reserved = std::min((bytes + 63) / 64 * 64, limit);
  const unsigned lanes = std::min<uint64_t>(lanes_, launch_->threads.count());
  if (reserved > private_stride_) {
    // The odd multiple of a cache line spreads the lanes over the host's cache sets.
    const size_t stride = std::bit_ceil(std::max<uint64_t>(reserved, 128)) + 64;
    std::vector<std::byte> larger(stride * lanes);
    for (unsigned each = 0; each < lanes && private_reserved_ != 0; ++each)
      std::memcpy(&larger[each * stride], private_memory(each), private_reserved_);
    private_ = std::move(larger);
    private_stride_ = stride;
  }
  for (unsigned each = 0; each < lanes; ++each)
    poison(private_memory(each), private_reserved_, reserved);
  private_reserved_ = reserved;
  return true;
}

} // namespace gridtest::simulator
