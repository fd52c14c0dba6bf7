#include "simulator/checkers/race/knowledge.h"

#include <bit>

namespace gridtest::simulator::race {

Knowledge::Link Knowledge::leaf(uint64_t key, Time time) {
  auto node = llvm::makeIntrusiveRefCnt<Node>();
  node->time = time;
  node->prefix = key;
  return node;
}

Time Knowledge::at(uint64_t key) const {
  const Node *node = root_.get();
  while (node != nullptr && node->bit != 0)
    node = node->sides[(key & node->bit) != 0].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

Knowledge::Link Knowledge::fork(uint64_t prefix, uint64_t bit, Link low, Link high) {
  auto node = llvm::makeIntrusiveRefCnt<Node>();
  node->prefix = prefix;
  node->bit = bit;
  node->sides[0] = std::move(low);
  node->sides[1] = std::move(high);
  return node;
}

/// Where both would do it takes their node, so that merging the same again finds it shared.
Knowledge::Link Knowledge::merge(const Link &ours, const Link &theirs) {
  if (ours == nullptr || ours == theirs)
    return theirs;
  const uint64_t difference = std::bit_floor(ours->prefix ^ theirs->prefix);
  if (difference > std::max(ours->bit, theirs->bit))
    return (ours->prefix & difference) == 0 ? fork(ours->prefix, difference, ours, theirs)
                                            : fork(ours->prefix, difference, theirs, ours);
  if (ours->bit == 0 && theirs->bit == 0)
    return ours->time > theirs->time ? ours : theirs;

  const Link &wider = ours->bit > theirs->bit ? ours : theirs;
  Link sides[2] = {wider->sides[0], wider->sides[1]};
  if (ours->bit == theirs->bit)
    for (const unsigned side : {0, 1})
      sides[side] = merge(ours->sides[side], theirs->sides[side]);
  else if (ours->bit > theirs->bit)
    sides[(theirs->prefix & ours->bit) != 0] =
        merge(sides[(theirs->prefix & ours->bit) != 0], theirs);
  else
    sides[(ours->prefix & theirs->bit) != 0] =
        merge(ours, sides[(ours->prefix & theirs->bit) != 0]);
  for (const Link *same : {&theirs, &ours})
    if ((*same)->sides[0] == sides[0] && (*same)->sides[1] == sides[1])
      return *same;
  return fork(wider->prefix, wider->bit, std::move(sides[0]), std::move(sides[1]));
}

} // namespace gridtest::simulator::race
