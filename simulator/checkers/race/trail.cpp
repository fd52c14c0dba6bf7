#include "simulator/checkers/race/trail.h"

#include <map>

namespace gridtest::simulator::race {
namespace {

constexpr size_t k_longest_path = 8;

/// How the news of the earlier access has come to a thread or a word.
struct Route {
  std::vector<Handover> handovers;
  Scope released = Scope::None;

  /// Of two routes, the one that lacks less is more likely the one that was meant.
  auto rank() const {
    unsigned lacks = 0;
    for (const Handover &handover : handovers)
      for (const Scope scope : {handover.released, handover.acquired, handover.write.ordering.scope,
                                handover.read.ordering.scope})
        lacks += scope < handover.needed() ? 1 : 0;
    return std::tuple(handovers.size(), lacks, -static_cast<int>(released));
  }
};

template <typename Key> void offer(std::map<Key, Route> &routes, Key key, const Route &route) {
  if (const auto [found, is_new] = routes.try_emplace(key, route);
      !is_new && route.rank() < found->second.rank())
    found->second = route;
}

class Search {
public:
  Search(const Record &earlier, bool lockstep) : lockstep_(lockstep) {
    threads_[key_of(earlier, earlier.lane())] = {};
  }

  void follow(const Event &event) {
    if (event.kind == Event::Kind::Barrier)
      return pass_barrier(event.by.block());
    const LaneMask lanes = lockstep_ ? lane_bit(event.by.lane()) : event.by.all_lanes();
    if (event.kind == Event::Kind::WarpBarrier)
      return meet(event.by, lanes);
    for (const unsigned lane : each_lane(lanes)) {
      Event own = event;
      own.by.set_lanes(lane_bit(lane));
      if (event.kind == Event::Kind::Fence)
        fence(own);
      if (event.reads)
        read(own);
      if (event.writes)
        write(own);
    }
  }

  const Route *route_to(const Record &record, unsigned lane) const {
    if (const auto found = threads_.find(key_of(record, lane)); found != threads_.end())
      return &found->second;
    const auto found = blocks_.find(record.block());
    return found != blocks_.end() ? &found->second : nullptr;
  }

private:
  static constexpr uint64_t k_keys_per_block = uint64_t{k_warps_per_block} * 32;

  uint64_t key_of(const Record &record, unsigned lane) const {
    return uint64_t{record.warp} * 32 + (lockstep_ ? 0 : lane);
  }

  void pass_barrier(uint32_t block) {
    const auto first = threads_.lower_bound(block * k_keys_per_block);
    const auto last = threads_.lower_bound((block + 1) * k_keys_per_block);
    for (auto thread = first; thread != last; ++thread)
      offer(blocks_, block, thread->second);
    threads_.erase(first, last);
  }

  void meet(const Record &by, LaneMask lanes) {
    const Route *best = nullptr;
    for (const unsigned lane : each_lane(lanes))
      if (const Route *route = route_to(by, lane);
          route != nullptr && (best == nullptr || route->rank() < best->rank()))
        best = route;
    for (const unsigned lane : each_lane(best != nullptr ? lanes : 0))
      offer(threads_, key_of(by, lane), *best);
  }

  void fence(const Event &event) {
    const Route *known = route_to(event.by, event.by.lane());
    if (known == nullptr)
      return;
    Route route = *known;
    route.released = std::max(route.released, event.ordering.releases);
    if (!route.handovers.empty())
      route.handovers.back().acquired =
          std::max(route.handovers.back().acquired, event.ordering.acquires);
    threads_[key_of(event.by, event.by.lane())] = std::move(route);
  }

  void read(const Event &event) {
    const auto found = words_.find(event.word);
    if (found == words_.end())
      return;
    Route route = found->second;
    route.handovers.back().read = event;
    route.handovers.back().acquired = event.ordering.acquires;
    const Route *known = route_to(event.by, event.by.lane());
    if (known == nullptr || route.rank() < known->rank())
      threads_[key_of(event.by, event.by.lane())] = std::move(route);
  }

  void write(const Event &event) {
    const Route *known = route_to(event.by, event.by.lane());
    if (known == nullptr || known->handovers.size() == k_longest_path)
      return;
    Route route{known->handovers};
    // Until somebody reads it, the handover is ranked as one to another block.
    route.handovers.push_back({event, event, std::max(known->released, event.ordering.releases)});
    route.handovers.back().read.by.warp += k_warps_per_block;
    offer(words_, event.word, route);
  }

  bool lockstep_;
  std::map<uint64_t, Route> threads_;
  std::map<uint32_t, Route> blocks_;
  std::map<const std::byte *, Route> words_;
};

} // namespace

void Trail::clear(bool lockstep) {
  events_.clear();
  count_ = forgotten_write_ = 0;
  lockstep_ = lockstep;
}

void Trail::add(const Event &event) {
  if (Event *last = count_ != 0 ? &events_[(count_ - 1) % k_events_kept] : nullptr;
      last != nullptr && event.kind == Event::Kind::Atomic && last->word == event.word &&
      last->by.warp == event.by.warp && last->by.site == event.by.site &&
      last->by.time == event.by.time) {
    last->by.set_lanes(last->by.all_lanes() | event.by.all_lanes());
    return;
  }
  if (count_++ < k_events_kept)
    return events_.push_back(event);
  Event &oldest = events_[(count_ - 1) % k_events_kept];
  if (oldest.writes)
    forgotten_write_ = oldest.by.time;
  oldest = event;
}

std::vector<Handover> Trail::find_path(const Record &earlier, const Record &present) const {
  Search search(earlier, lockstep_);
  for (uint64_t number = count_ - events_.size(); number < count_; ++number)
    if (const Event &event = events_[number % k_events_kept]; event.by.time >= earlier.time)
      search.follow(event);
  const Route *route = search.route_to(present, present.lane());
  return route != nullptr ? route->handovers : std::vector<Handover>();
}

} // namespace gridtest::simulator::race
