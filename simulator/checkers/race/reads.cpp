#include "simulator/checkers/race/reads.h"

namespace gridtest::simulator::race {

void GlobalReads::spread(Strip &strip, uint64_t number) {
  if (!is_live(strip))
    return;
  const std::span<const Record> kept = history_.members(strip.slot);
  const llvm::SmallVector<Record, 4> members(kept.begin(), kept.end());
  history_.forget(strip.slot, 0xf);
  const uint32_t first_lanes = UINT32_MAX / lowest_lanes(strip.lanes);
  for (const Record &member : members) {
    unlearned_.number = member.block();
    for (unsigned word = 0; word < k_strip_words; ++word) {
      Record record = member;
      record.lanes &= first_lanes << word * strip.lanes / k_strip_words;
      history_.add(words_.at(number * k_strip_words + strip.start + word), record, unlearned_,
                   order_.beginning());
    }
  }
}

void GlobalReads::begin_strip(Strip &strip, uint64_t word, unsigned lanes) {
  spread(word, k_strip_words);
  spread(strip, word / k_strip_words);
  strip.start = word % k_strip_words;
  strip.lanes = lanes;
}

void GlobalReads::forget(uint64_t first_word, uint64_t words) {
  spread(first_word, words);
  words_.visit_existing(first_word, words,
                        [&](uint64_t, Record &slot) { history_.forget(slot, 0xf); });
}

} // namespace gridtest::simulator::race
