// The history of global memory's reads.
//
// Most reads are coalesced: neighbouring lanes read a *strip* of eight words between them, in
// order. One record then stands for all of those words, each read by the lanes at its position.
// Any other use of a word first *spreads* its strip's records over the words. So strips never
// overlap, and a strip's records are later than those of its words.
#pragma once

#include "simulator/checkers/race/history.h"
#include "simulator/checkers/race/shadow.h"

namespace gridtest::simulator::race {

class GlobalReads {
public:
  static constexpr unsigned k_strip_words = 8;

  GlobalReads(const Order &order, History &history) : order_(order), history_(history) {}

  Record &at(uint64_t word) {
    spread(word, 1);
    return words_.at(word);
  }

  /// Null if nothing near it has been read.
  Record *find(uint64_t word) {
    spread(word, 1);
    return words_.find(word);
  }

  /// The slot for the strip that begins at `word`, when `lanes` of them share it equally. They must
  /// all know the same, since the history asks only what the first one knows.
  [[gnu::always_inline]] Record &strip(uint64_t word, unsigned lanes) {
    Strip &strip = strips_.at(word / k_strip_words);
    if (!is_live(strip) || strip.start != word % k_strip_words || strip.lanes != lanes)
      begin_strip(strip, word, lanes);
    return strip.slot;
  }

  void forget(uint64_t first_word, uint64_t words);

  uint64_t bytes() const { return words_.bytes() + strips_.bytes(); }
  void clear() {
    words_.clear();
    strips_.clear();
  }

private:
  /// Strip number n begins at word 8n + `start`.
  struct Strip {
    Record slot;
    uint8_t start = 0;
    uint8_t lanes = 0;
  };

  bool is_live(const Strip &strip) const { return strip.slot.time >= order_.beginning(); }

  /// Every strip that has one of these words.
  [[gnu::always_inline]] void spread(uint64_t first_word, uint64_t words) {
    const uint64_t end = first_word + words, first = first_word / k_strip_words - 1;
    strips_.visit_existing(
        first, (end - 1) / k_strip_words + 1 - first, [&](uint64_t number, Strip &strip) {
          const uint64_t begin = number * k_strip_words + strip.start;
          if (is_live(strip) && begin < end && first_word < begin + k_strip_words)
            spread(strip, number);
        });
  }
  void spread(Strip &strip, uint64_t number);
  void begin_strip(Strip &strip, uint64_t word, unsigned lanes);

  const Order &order_;
  History &history_;
  Shadow<Record> words_;
  Shadow<Strip> strips_;
  BlockOrder unlearned_; ///< What a reader knew is gone, so it is taken to have known nothing.
};

} // namespace gridtest::simulator::race
