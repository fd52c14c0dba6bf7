// `cp.async`, its bulk form, and the `mbarrier`s that can track them.
//
// A copy reads its source when it is issued, and lands as late as PTX allows: when its thread waits
// for its group, or when any thread sees the end of the mbarrier's phase that tracks it. So code
// that does not wait reads the old bytes. The mbarrier itself hears of the copy at once.
#include "simulator/core/block.h"
#include "simulator/ptx/addresses.h"
#include "simulator/ptx/ptx_warp.h"

namespace gridtest::simulator::ptx {
namespace {

/// An mbarrier is an opaque word, and so is the state that an arrival returns. Here both are this.
struct Mbarrier {
  uint64_t pending : 20, expected : 20;
  int64_t bytes : 21;
  uint64_t phase : 3;

  void complete_if_due() {
    if (pending != 0 || bytes != 0)
      return;
    pending = expected;
    ++phase;
  }
};

/// One lane's part in a step. Each function returns false or null if the launch has failed.
class LaneCopier {
public:
  LaneCopier(PtxWarp &warp, const Instruction *ip, std::byte *rows, unsigned lane)
      : warp_(warp), ip_(ip), rows_(rows), lane_(lane) {}

  uint32_t &word(unsigned index) const { return ip_->operands[index].in<uint32_t>(rows_)[lane_]; }
  uint64_t &wide(unsigned index) const { return ip_->operands[index].in<uint64_t>(rows_)[lane_]; }

  Copies::Queue &queue(bool is_bulk) const {
    warp_.copies().lanes.resize(k_lanes);
    return warp_.copies().lanes[lane_][is_bulk];
  }

  bool fail(const std::string &what) const {
    warp_.fail(Termination::IllegalInstruction, lane_, what);
    return false;
  }

  /// Reads `given` bytes, and fills the rest of the piece with zeros.
  bool issue(bool is_bulk, uint64_t to, uint64_t from, uint8_t size, uint8_t given) const {
    CopyPiece piece{to, size};
    piece.group = queue(is_bulk).groups;
    if (given != 0) {
      const std::byte *source = warp_.locate({.size = given, .alignment = size}, lane_, from);
      if (source == nullptr)
        return false;
      std::memcpy(piece.bytes.data(), source, given);
    }
    queue(is_bulk).pieces.push_back(piece);
    return place_of(piece, CopyStage::Issued) != nullptr;
  }

  /// Lands all but the newest `kept` groups.
  bool wait(bool is_bulk, uint32_t kept) const {
    Copies::Queue &own = queue(is_bulk);
    return land(warp_.copies(), own, CopyStage::Awaited, [&](const CopyPiece &piece) {
      return uint64_t{piece.group} + kept < own.groups && (!is_bulk || piece.barrier == 0);
    });
  }

  /// Has an mbarrier track the pieces from `first` on that none tracks yet.
  void track(bool is_bulk, size_t first, uint64_t barrier, uint8_t phase) const {
    for (CopyPiece &piece : std::span(queue(is_bulk).pieces).subspan(first))
      if (piece.barrier == 0) {
        piece.barrier = barrier;
        piece.phase = phase;
        ++warp_.copies().tracked;
      }
  }

  /// Lands what an mbarrier tracked in the phases before this one.
  bool announce(uint64_t barrier, uint8_t phase) const {
    const auto is_due = [&](const CopyPiece &piece) {
      return piece.barrier == barrier && piece.phase != phase;
    };
    for (unsigned index = 0; index < warp_.block().warp_count(); ++index) {
      Copies &copies = static_cast<const PtxWarp &>(warp_.block().warp(index)).copies();
      for (size_t lane = 0; lane < copies.lanes.size() && copies.tracked != 0; ++lane)
        for (Copies::Queue &each : copies.lanes[lane])
          if (!land(copies, each, CopyStage::Announced, is_due))
            return false;
    }
    return true;
  }

  /// Calls `use` on the mbarrier at a generic address.
  template <typename Use> bool with_barrier(uint64_t address, AccessKind kind, Use use) const {
    if (address >> 32 != k_shared_aperture >> 32)
      return fail("Invalid mbarrier: " + hexadecimal(address) + " is not in shared memory.");
    const Ordering ordering{Strength::Atomic, Scope::Block, Scope::Block, Scope::Block};
    std::byte *place = warp_.locate(
        {.kind = kind, .size = 8, .alignment = 8, .ordered = true, .ordering = ordering}, lane_,
        address);
    if (place == nullptr)
      return false;
    auto barrier = std::bit_cast<Mbarrier>(load<uint64_t>(place));
    const bool is_done = use(barrier);
    store(place, std::bit_cast<uint64_t>(barrier));
    warp_.note_poll();
    return is_done;
  }

private:
  std::byte *place_of(const CopyPiece &piece, CopyStage stage) const {
    warp_.copies().landing = &piece;
    return warp_.locate(
        {.kind = AccessKind::Store, .size = piece.size, .alignment = piece.size, .stage = stage},
        lane_, piece.address);
  }

  template <typename IsDue>
  bool land(Copies &owner, Copies::Queue &from, CopyStage stage, IsDue is_due) const {
    for (CopyPiece &piece : from.pieces) {
      if (!is_due(piece))
        continue;
      std::byte *place = place_of(piece, stage);
      if (place == nullptr)
        return false;
      std::memcpy(place, piece.bytes.data(), piece.size);
      piece.has_landed = true;
      owner.tracked -= piece.barrier != 0 ? 1 : 0;
    }
    std::erase_if(from.pieces, std::mem_fn(&CopyPiece::has_landed));
    return true;
  }

  PtxWarp &warp_;
  const Instruction *ip_;
  std::byte *rows_;
  unsigned lane_;
};

using LaneAction = std::function<bool(const LaneCopier &lane)>;

/// Nothing in an action can be interrupted but by a failure, so none is run twice.
void run_action(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.at(ip);
  for (const unsigned lane : each_lane(mask))
    if (!ip->data_as<LaneAction>()({warp, ip, rows, lane}))
      return warp.interrupt(ip, mask);
  GRIDTEST_PTX_NEXT;
}

void emit_action(Decoder &decoder, std::initializer_list<Operand> operands, LaneAction action) {
  const LaneAction *kept = decoder.own(std::move(action));
  Instruction &step = decoder.emit(run_action);
  step.data = kept;
  std::ranges::copy(operands, step.operands);
}

Operand generic_address(Decoder &decoder, size_t argument, Space space) {
  Instruction step;
  step.access.space = space;
  take_address(decoder, decoder.argument(argument), step);
  Operand address =
      decoder.compute("add.u64", {step.operands[0], decoder.constant(step.immediate, 8)});
  if (space != Space::Shared)
    return address;
  address = decoder.compute("and.b64", {address, decoder.constant(UINT32_MAX, 8)});
  return decoder.compute("add.u64", {address, decoder.constant(k_shared_aperture, 8)});
}

Operand word_at(Decoder &decoder, size_t argument) {
  return decoder.source(decoder.argument(argument), k_word);
}

void decode_copy(Decoder &decoder) {
  if (decoder.take_any({"shared", "shared::cta"}).empty() || !decoder.take("global"))
    return decoder.refuse();
  const size_t given = decoder.statement().arguments.size() - take_cache_hints(decoder);
  const uint64_t size = decoder.argument(2).literal.bits;
  if ((size != 4 && size != 8 && size != 16) || given < 3 || given > 4)
    return decoder.refuse();
  Operand read = given == 3 ? decoder.constant(size) : Operand{};
  if (given == 4 && decoder.register_bytes(decoder.argument(3)) == 1)
    read = decoder.compute("selp.b32", {decoder.constant(0), decoder.constant(size),
                                        decoder.source(decoder.argument(3), k_predicate)});
  else if (given == 4)
    read = word_at(decoder, 3);
  emit_action(decoder,
              {generic_address(decoder, 0, Space::Shared),
               generic_address(decoder, 1, Space::Global), read},
              [size](const LaneCopier &lane) {
                if (lane.word(2) > size)
                  return lane.fail("Invalid asynchronous copy: it reads " +
                                   count_of(lane.word(2), "byte") + ", and its size is " +
                                   std::to_string(size) + ".");
                return lane.issue(false, lane.wide(0), lane.wide(1), size, lane.word(2));
              });
}

/// Between global memory and the block's own shared memory.
void decode_bulk_copy(Decoder &decoder) {
  const bool is_tracked = decoder.take("mbarrier::complete_tx::bytes");
  if (decoder.take_any({"shared::cta", "shared::cluster"}).empty() || !decoder.take("global") ||
      is_tracked == decoder.take("bulk_group"))
    return decoder.refuse();
  decoder.expect_arguments((is_tracked ? 4 : 3) + take_cache_hints(decoder));
  const Operand to = generic_address(decoder, 0, is_tracked ? Space::Shared : Space::Global);
  const Operand from = generic_address(decoder, 1, is_tracked ? Space::Global : Space::Shared);
  emit_action(
      decoder,
      {to, from, word_at(decoder, 2), is_tracked ? generic_address(decoder, 3, Space::Shared) : to},
      [is_tracked](const LaneCopier &lane) {
        const uint32_t size = lane.word(2);
        const size_t first = lane.queue(true).pieces.size();
        if (size % 16 != 0)
          return lane.fail("Invalid bulk copy: " + count_of(size, "byte") +
                           " is not a multiple of 16.");
        for (uint64_t offset = 0; offset < size; offset += 16)
          if (!lane.issue(true, lane.wide(0) + offset, lane.wide(1) + offset, 16, 16))
            return false;
        return !is_tracked ||
               lane.with_barrier(lane.wide(3), AccessKind::Update, [&](Mbarrier &barrier) {
                 lane.track(true, first, lane.wide(3), barrier.phase);
                 barrier.bytes -= size;
                 barrier.complete_if_due();
                 return true;
               });
      });
}

void decode_tracking(Decoder &decoder) {
  if (!decoder.take("arrive") || !decoder.take("b64"))
    return decoder.refuse();
  decoder.expect_arguments(1);
  emit_action(decoder, {generic_address(decoder, 0, take_space(decoder))},
              [arrives = decoder.take("noinc")](const LaneCopier &lane) {
                return lane.with_barrier(lane.wide(0), AccessKind::Update, [&](Mbarrier &barrier) {
                  lane.track(false, 0, lane.wide(0), barrier.phase);
                  barrier.pending -= arrives ? 1 : 0;
                  barrier.complete_if_due();
                  return true;
                });
              });
}

void decode_async(Decoder &decoder) {
  if (!decoder.take("async"))
    return decoder.refuse();
  if (decoder.take("mbarrier"))
    return decode_tracking(decoder);
  const bool is_bulk = decoder.take("bulk");
  if (is_bulk && decoder.take("prefetch")) {
    take_cache_hints(decoder);
    if (!decoder.take("L2") || !decoder.take("global"))
      decoder.refuse();
    return;
  }
  const std::string_view action = decoder.take_any({"commit_group", "wait_group", "wait_all"});
  if (action.empty())
    return is_bulk ? decode_bulk_copy(decoder) : decode_copy(decoder);
  decoder.expect_arguments(action == "wait_group" ? 1 : 0);
  // `.read` waits only until the source has been read.
  const bool commits = action != "wait_group",
             lands = action != "commit_group" && !(is_bulk && decoder.take("read"));
  const uint32_t kept = commits ? 0 : decoder.argument(0).literal.bits;
  emit_action(decoder, {}, [=](const LaneCopier &lane) {
    lane.queue(is_bulk).groups += commits ? 1 : 0;
    return !lands || lane.wait(is_bulk, kept);
  });
}

void decode_arrival(Decoder &decoder, bool drops, Operand address) {
  const bool expects = decoder.take("expect_tx"), may_complete = !decoder.take("noComplete");
  const bool has_number = expects || decoder.statement().arguments.size() > 2;
  decoder.expect_arguments(has_number ? 3 : 2);
  const Operand number = has_number ? word_at(decoder, 2) : decoder.constant(1);
  emit_action(decoder, {address, number, decoder.destination(decoder.argument(0), k_long)},
              [=](const LaneCopier &lane) {
                return lane.with_barrier(lane.wide(0), AccessKind::Update, [&](Mbarrier &barrier) {
                  const uint32_t count = expects ? 1 : lane.word(1);
                  if (count > barrier.pending || (count == barrier.pending && !may_complete))
                    return lane.fail("Invalid arrival: it counts " + std::to_string(count) +
                                     ", and the mbarrier's phase waits for " +
                                     std::to_string(barrier.pending) +
                                     (may_complete ? "." : " and may not be completed by it."));
                  barrier.bytes += expects ? lane.word(1) : 0;
                  lane.wide(2) = std::bit_cast<uint64_t>(barrier);
                  barrier.expected -= drops ? count : 0;
                  barrier.pending -= count;
                  barrier.complete_if_due();
                  return true;
                });
              });
}

/// A try may give up at once.
void decode_wait(Decoder &decoder, bool is_try, Operand address) {
  decoder.expect_arguments(is_try && decoder.statement().arguments.size() == 4 ? 4 : 3);
  const bool by_parity = decoder.take("parity");
  const Operand awaited = decoder.source(decoder.argument(2), by_parity ? k_word : k_long);
  emit_action(decoder, {address, awaited, decoder.destination(decoder.argument(0), k_predicate)},
              [=](const LaneCopier &lane) {
                return lane.with_barrier(
                    lane.wide(0), AccessKind::Load, [&](const Mbarrier &barrier) {
                      const uint64_t phase =
                          by_parity ? lane.word(1) : std::bit_cast<Mbarrier>(lane.wide(1)).phase;
                      lane.word(2) = (phase ^ barrier.phase) & 1;
                      return lane.word(2) == 0 || lane.announce(lane.wide(0), barrier.phase);
                    });
              });
}

void decode_mbarrier(Decoder &decoder) {
  const std::string_view action =
      decoder.take_any({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait",
                        "pending_count", "expect_tx", "complete_tx"});
  if (action.empty() || !decoder.take("b64"))
    return decoder.refuse();
  if (action == "pending_count") {
    decoder.expect_arguments(2);
    const Operand state = decoder.source(decoder.argument(1), k_long);
    return emit_action(decoder, {state, decoder.destination(decoder.argument(0), k_word)},
                       [](const LaneCopier &lane) {
                         lane.word(1) = std::bit_cast<Mbarrier>(lane.wide(0)).pending;
                         return true;
                       });
  }
  take_ordering(decoder);
  const bool has_result = action.starts_with("arrive") || action.ends_with("wait");
  const Operand address = generic_address(decoder, has_result ? 1 : 0, take_space(decoder));
  if (has_result)
    return action.ends_with("wait") ? decode_wait(decoder, action == "try_wait", address)
                                    : decode_arrival(decoder, action == "arrive_drop", address);
  decoder.expect_arguments(action == "inval" ? 1 : 2);
  const Operand number = action == "inval" ? decoder.constant(0) : word_at(decoder, 1);
  if (action.ends_with("tx"))
    return emit_action(decoder, {address, number},
                       [sign = action == "expect_tx" ? 1 : -1](const LaneCopier &lane) {
                         return lane.with_barrier(lane.wide(0), AccessKind::Update,
                                                  [&](Mbarrier &barrier) {
                                                    barrier.bytes += sign * int64_t{lane.word(1)};
                                                    barrier.complete_if_due();
                                                    return true;
                                                  });
                       });
  Instruction step{.operands = {address}, .access = {Space::Generic, AccessKind::Store, 8, 8}};
  // It counts as one more operation on the barrier. libcu++'s pipeline does it in one lane, once a
  // match has shown that the others are done.
  if (action == "inval")
    step.access.ordering = {Strength::Atomic, Scope::Block};
  const Operand word = decoder.compute("mul.wide.u32", {number, decoder.constant(1 << 20 | 1)});
  emit_transfer(decoder, step, k_long, {&word, 1});
}

constexpr Family k_async_families[] = {{"cp", decode_async}, {"mbarrier", decode_mbarrier}};

} // namespace

bool finish_copies(PtxWarp &warp, Mask mask) {
  for (const unsigned lane : each_lane(mask)) {
    const LaneCopier copier(warp, nullptr, nullptr, lane);
    ++copier.queue(true).groups;
    if (!copier.wait(true, 0))
      return false;
  }
  return true;
}

std::span<const Family> async_families() { return k_async_families; }

} // namespace gridtest::simulator::ptx
