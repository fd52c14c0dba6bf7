// --check leak: heap blocks and allocations that were made in a scope and are still live when it
// ends.
#include "simulator/checkers/checkers.h"

namespace gridtest::simulator {
namespace {

class LeakChecker final : public Observer {
public:
  bool watches_accesses(const Launch &) const override { return false; }

  void scope_changed(bool next_is_checked) override {
    const std::lock_guard lock(mutex_);
    if (is_checked_)
      report_leaks();
    is_checked_ = next_is_checked;
    first_block_ = machine().heap.next_serial();
    first_allocation_ = machine().memory.next_serial();
  }

private:
  struct Leak {
    const StackTrace *site = nullptr;
    uint64_t blocks = 0;
    uint64_t bytes = 0;

    void add(const Leak &other) {
      blocks += other.blocks;
      bytes += other.bytes;
    }
  };

  void report_leaks() const {
    const std::vector<HeapBlock> blocks = machine().heap.live_blocks_since(first_block_);
    std::vector<Leak> leaks;
    leaks.reserve(blocks.size());
    for (const HeapBlock &block : blocks)
      leaks.push_back({&block.allocated, 1, block.size});
    std::vector<Leak> hosts_leaks;
    const auto allocations = machine().memory.users_allocations_since(first_allocation_);
    for (const auto &allocation : allocations)
      (allocation->request().origin->code->is_host() ? hosts_leaks : leaks)
          .push_back({allocation->request().origin.get(), 1, allocation->size()});
    report_by_line(leaks, "heap block", "allocated");
    report_by_line(hosts_leaks, "allocation", "made");
  }

  static void report_by_line(const std::vector<Leak> &leaks, const char *noun, const char *verb) {
    std::map<std::vector<uint64_t>, Leak> by_stack;
    for (const Leak &leak : leaks)
      by_stack.try_emplace(leak.site->pcs, leak.site).first->second.add(leak);
    std::map<std::string, Leak> by_line;
    for (const auto &[pcs, leak] : by_stack)
      by_line.try_emplace(leak.site->place(), leak.site).first->second.add(leak);
    for (const auto &[place, leak] : by_line)
      report({Check::Leak},
             finding_at(protocol::FindingKind::Checker, *leak.site,
                        "Leak: " + count_of(leak.bytes, "byte") + " in " +
                            count_of(leak.blocks, noun) + " " + verb + " here and never freed."),
             {*leak.site});
  }

  std::mutex mutex_;
  bool is_checked_ = false;
  uint64_t first_block_ = 0;
  uint64_t first_allocation_ = 0;
};

} // namespace

std::shared_ptr<Observer> make_leak_checker() { return std::make_shared<LeakChecker>(); }

} // namespace gridtest::simulator
