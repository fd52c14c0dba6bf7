// Keeps each thread's lines whole, however many calls it takes to print one.
#pragma once

#include "loader/launch.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <map>

namespace gridtest::loader {

class LineAssembler {
public:
  using Emit = llvm::function_ref<void(OutputStream, llvm::StringRef)>;

  /// Past this much unfinished text, over all threads, lines are no longer kept whole.
  static constexpr size_t k_max_pending = size_t{64} << 20;

  void add(OutputStream stream, uint64_t thread, llvm::StringRef text, bool flush, Emit emit) {
    // Thread 0 is a client that does not say who speaks.
    size_t whole = flush || thread == 0 ? text.size() : text.rfind('\n') + 1;
    if (whole != 0 || flush) {
      auto earlier = pending_.extract({stream, thread});
      std::string lines = earlier ? std::move(earlier.mapped()) : "";
      size_ -= earlier ? lines.size() + k_entry_size : 0;
      if (!lines.append(text.take_front(whole)).empty())
        emit(stream, lines);
    }
    if (whole == text.size())
      return;
    auto [entry, added] = pending_.try_emplace({stream, thread});
    entry->second += text.drop_front(whole);
    size_ += text.size() - whole + (added ? k_entry_size : 0);
    if (size_ > k_max_pending)
      finish(emit);
  }

  /// Gives up the unfinished lines, lowest thread first.
  void finish(Emit emit) {
    for (const auto &[key, text] : std::exchange(pending_, {}))
      emit(key.first, text);
    size_ = 0;
  }

private:
  static constexpr size_t k_entry_size = 64;

  std::map<std::pair<OutputStream, uint64_t>, std::string> pending_;
  size_t size_ = 0;
};

} // namespace gridtest::loader
