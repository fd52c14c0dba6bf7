// Reads the value of --check.
#include "simulator/checkers/checkers.h"

#include <algorithm>

namespace gridtest::simulator {
namespace {

struct Checker {
  std::string_view name;
  std::shared_ptr<Observer> (*make)();
};

constexpr Checker k_checkers[] = {{"race", make_race_checker},
                                  {"race", make_copy_checker},
                                  {"uninit", make_uninit_checker},
                                  {"leak", make_leak_checker},
                                  {"sync", make_sync_checker}};

} // namespace

std::string make_checkers(std::string_view list, Observers &observers) {
  std::set<std::string_view> names;
  for (size_t begin = 0; !list.empty() && begin <= list.size();) {
    const std::string_view name = list.substr(begin, list.find(',', begin) - begin);
    if (name != "all" && std::ranges::count(k_checkers, name, &Checker::name) == 0)
      return "there is no check named '" + std::string(name) +
             "'; choose from race, uninit, leak, sync and all";
    names.insert(name);
    begin += name.size() + 1;
  }
  observers.clear();
  for (const Checker &checker : k_checkers)
    if (names.contains(checker.name) || names.contains("all"))
      observers.push_back(checker.make());
  return "";
}

} // namespace gridtest::simulator
