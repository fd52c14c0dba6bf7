// The scopes with which a pattern of patterns.h is written, rightly or with one mistake.
#pragma once

#include "../corpus.h"

enum class Reach : uint8_t { None, Block, Device };

enum class Mistake : uint8_t {
  None,
  NoRelease,
  NoAcquire,
  NarrowRelease,
  NarrowAcquire,
  NarrowAtomics
};

struct Words {
  Reach release, acquire, atomics;
};

DEVICE constexpr Words words_for(Reach reach, Mistake mistake) {
  return {mistake == Mistake::NoRelease       ? Reach::None
          : mistake == Mistake::NarrowRelease ? Reach::Block
                                              : reach,
          mistake == Mistake::NoAcquire       ? Reach::None
          : mistake == Mistake::NarrowAcquire ? Reach::Block
                                              : reach,
          mistake == Mistake::NarrowAtomics ? Reach::Block : reach};
}
