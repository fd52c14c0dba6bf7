// A code object in device memory, and its code as far as it has been translated.
#pragma once

#include "simulator/amdgcn/code_object.h"
#include "simulator/core/launch.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace gridtest::simulator::amdgcn {

/// Thread-safe. A pc is an offset in the code object.
class Program final : public Code {
public:
  Program(std::unique_ptr<const CodeObject> object, const Processor &processor, u64 base);
  ~Program() override;

  const CodeObject &object() const { return *object_; }
  const Processor &processor() const { return processor_; }
  u64 base() const { return base_; }

  /// The trace that starts at `pc`, which is translated on first use. Null if no code is there.
  const Trace *trace(u64 pc, Mode mode) {
    const Trace *recent = recent_slot(pc).load(std::memory_order_acquire);
    if (recent != nullptr && pc >> 32 == 0 && recent->key == Trace::key_of(pc, mode)) [[likely]]
      return recent;
    return find_trace(pc, mode);
  }

  /// Speeds up what has been translated since the last call.
  void fuse();

  void describe(uint64_t pc, std::vector<SourceFrame> &frames) const override;
  void describe_absolutely(uint64_t pc, std::vector<SourceFrame> &frames) const override;
  const FactTable *facts() const override;
  protocol::Fact fact(uint64_t pc) const override;
  uint32_t pair_distance(uint64_t pc) const override;
  unsigned bytes_used(uint64_t pc, unsigned size) const override;

private:
  class Translator;

  static constexpr size_t k_recent = 2048;

  std::atomic<const Trace *> &recent_slot(u64 pc) {
    return recent_[(pc / 4 + pc / 8192) % k_recent];
  }
  const Trace *find_trace(u64 pc, Mode mode);

  std::unique_ptr<const CodeObject> object_;
  const Processor &processor_;
  u64 base_;
  std::atomic<const Trace *> recent_[k_recent] = {};
  mutable std::mutex mutex_; ///< Guards the translator.
  std::unique_ptr<Translator> translator_;
};

} // namespace gridtest::simulator::amdgcn
