#include "simulator/checkers/race/wording.h"

#include "simulator/checkers/reports.h"

#include <llvm/ADT/SetVector.h>

namespace gridtest::simulator::race {
namespace {

constexpr const char *k_scope_names[] = {"thread", "warp", "block", "device"};

std::string name_of(Scope scope) { return k_scope_names[static_cast<int>(scope)]; }

/// Its books are its own affair, and its instructions show too little of their order.
bool is_in_amds_heap(const StackTrace &site) {
  return std::ranges::any_of(site.frames(), [](const SourceFrame &frame) {
    return frame.function.starts_with("__ockl_dm_");
  });
}

class Wording {
public:
  explicit Wording(const Conflict &conflict)
      : conflict_(conflict), present_(trace(conflict.present)), earlier_(trace(conflict.earlier)) {}

  StackTrace trace(const Record &record) const {
    return trace_of(conflict_.launch, record, conflict_.sites[record.site]);
  }

  std::string access(const Record &record) const {
    const Access &made = conflict_.sites[record.site].access;
    const Strength strength = made.ordering.strength;
    return (strength == Strength::Plain || made.kind == AccessKind::Update ? ""
            : strength == Strength::Atomic                                 ? "atomic "
                                                                           : "volatile ") +
           describe(made);
  }

  std::string earlier() const { return access(conflict_.earlier) + " in " + earlier_.describe(); }

  /// "line 12", if that is in the finding's file.
  std::string line(const Record &record) const {
    const StackTrace site = trace(record);
    const SourceFrame frame = site.blamed_frame();
    return frame.line != 0 && frame.file == present_.blamed_frame().file
               ? "line " + std::to_string(frame.line)
               : site.place();
  }

  void send(Check check, const std::string &title, const std::string &details) const {
    if (is_in_amds_heap(present_) && is_in_amds_heap(earlier_))
      return;
    Finding finding =
        finding_at(protocol::FindingKind::Checker, present_,
                   title + ": " + access(conflict_.present) + " at " + conflict_.place + ".");
    finding.text += "\n" + details;
    if (conflict_.is_volatile)
      finding.text += "\n--check volatile takes a volatile access for a plain one, unless a thread "
                      "polls that word.";
    report(conflict_.is_volatile ? Checks{check, Check::Volatile} : Checks{check},
           std::move(finding), {present_, earlier_});
  }

private:
  const Conflict &conflict_;
  StackTrace present_, earlier_;
};

/// A sentence for each thing that a handover lacks.
void explain(const Wording &wording, const Handover &handover, bool needs_acquire,
             llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> &lacks) {
  const Scope needed = handover.needed();
  const auto too_narrow = [&](const std::string &what, Scope scope) {
    lacks.insert("The " + what + " is for its " + name_of(scope) + " only, and must be for the " +
                 name_of(needed) + ".");
  };
  const auto check_side = [&](const Event &atomic, Scope order, Scope own, const char *fence) {
    const std::string line = wording.line(atomic.by);
    if (atomic.ordering.scope < needed)
      too_narrow("atomic at " + line, atomic.ordering.scope);
    if (order == Scope::None)
      lacks.insert("There is no " + (fence + line) + ".");
    else if (order < needed && order != own)
      too_narrow(fence + line, order);
  };
  check_side(handover.write, handover.released, handover.write.ordering.releases,
             "release fence before ");
  check_side(handover.read, needs_acquire ? handover.acquired : needed,
             handover.read.ordering.acquires, "acquire fence after ");
}

} // namespace

void report_race(const Conflict &conflict) {
  const Wording wording(conflict);
  wording.send(Check::Race, "Race", "Nothing orders it after the " + wording.earlier());
}

void report_missing_fence(const Conflict &conflict, std::span<const Handover> path) {
  const Wording wording(conflict);
  std::string details = "It must come after the " + wording.earlier();
  if (path.empty())
    return wording.send(Check::Fence, "Race or missing fence",
                        details + "\nToo many atomics have run since then to tell which.");
  details += "\nOnly these lie between them:";
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> lacks;
  for (const Handover &handover : path) {
    for (const Record &record : {handover.write.by, handover.read.by}) {
      const StackTrace site = wording.trace(record);
      details += "\n  " + wording.access(record) + " at " + site.place() + ", in block " +
                 to_string(site.block) + ", thread " + to_string(site.thread);
    }
    explain(wording, handover, conflict.present.is_plain || &handover != &path.back(), lacks);
  }
  if (lacks.empty())
    lacks.insert("Another atomic store has replaced the one that released.");
  for (const std::string &lack : lacks)
    details += "\n" + lack;
  wording.send(Check::Fence, "Missing fence", details);
}

void report_narrow_scope(const Conflict &conflict) {
  const Wording wording(conflict);
  const auto scope_of = [&](const Record &record) {
    return conflict.sites[record.site].access.ordering.scope;
  };
  const Record &narrow = std::ranges::min(conflict.present, conflict.earlier, {}, scope_of);
  wording.send(Check::Fence, "Scope too narrow",
               "Nothing orders it after the " + wording.earlier() + "\nThe atomic at " +
                   wording.line(narrow) + " is for its " + name_of(scope_of(narrow)) +
                   " only, which leaves the other thread out.");
}

} // namespace gridtest::simulator::race
