// --check leak: heap blocks that were allocated in a scope and are still live when it ends.
#include "simulator/checkers/checkers.h"

namespace gridtest::simulator {
namespace {

class LeakChecker final : public Observer {
public:
  void scope_changed(bool next_is_checked) override {
    const std::lock_guard lock(mutex_);
    if (is_checked_)
      report_leaks();
    is_checked_ = next_is_checked;
    first_serial_ = machine().heap.next_serial();
  }

private:
  struct Leak {
    const StackTrace *site = nullptr;
    uint64_t blocks = 0;
    uint64_t bytes = 0;
  };

  void report_leaks() const {
    const std::vector<HeapBlock> blocks = machine().heap.live_blocks_since(first_serial_);
    std::map<std::vector<uint64_t>, Leak> by_stack;
    for (const HeapBlock &block : blocks) {
      Leak &leak = by_stack.try_emplace(block.allocated.pcs, &block.allocated).first->second;
      ++leak.blocks;
      leak.bytes += block.size;
    }
    std::map<std::string, Leak> by_line;
    for (const auto &[pcs, leak] : by_stack) {
      Leak &sum = by_line.try_emplace(leak.site->place(), leak.site).first->second;
      sum.blocks += leak.blocks;
      sum.bytes += leak.bytes;
    }
    for (const auto &[place, leak] : by_line)
      machine().findings.add_grouped("leak " + place,
                                     finding_at(protocol::FindingKind::Checker, *leak.site,
                                                "Leak: " + count_of(leak.bytes, "byte") + " in " +
                                                    count_of(leak.blocks, "heap block") +
                                                    " allocated here and never freed."));
  }

  std::mutex mutex_;
  bool is_checked_ = false;
  uint64_t first_serial_ = 0;
};

} // namespace

std::shared_ptr<Observer> make_leak_checker() { return std::make_shared<LeakChecker>(); }

} // namespace gridtest::simulator
