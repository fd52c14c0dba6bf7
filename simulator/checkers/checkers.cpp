// Reads the value of --check.
#include "simulator/checkers/checkers.h"

#include <llvm/ADT/StringExtras.h>

namespace gridtest::simulator {

std::string make_checkers(std::string_view list, Observers &observers) {
  Checks checks;
  for (const llvm::StringRef name : llvm::split(list, ',')) {
    if (name == "all")
      checks = Checks::all();
    else if (const std::optional<Check> check = check_named(name))
      checks.add(*check);
    else if (!list.empty())
      return "there is no checker named '" + name.str() + "'; choose from " +
             llvm::join(llvm::ArrayRef(protocol::k_check_names), ", ") + " and all";
  }
  if (checks.has(Check::Volatile) && !checks.has(Check::Race) && !checks.has(Check::Fence)) {
    checks.add(Check::Race);
    checks.add(Check::Fence);
  }
  observers.clear();
  if (checks.has(Check::Race) || checks.has(Check::Fence))
    observers.push_back(make_race_checker(checks));
  for (const auto &[check, make] : {std::pair{Check::Race, &make_copy_checker},
                                    {Check::Uninit, make_uninit_checker},
                                    {Check::Leak, make_leak_checker},
                                    {Check::Sync, make_sync_checker},
                                    {Check::Bounds, make_bounds_checker}})
    if (checks.has(check))
      observers.push_back(make());
  return "";
}

} // namespace gridtest::simulator
