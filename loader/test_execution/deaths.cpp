#include "loader/test_execution/deaths.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <regex.h>

namespace gridtest::loader {
namespace {

using protocol::ReportKind;

/// The C library's expressions are the ones that GoogleTest uses. Nothing if the pattern is bad.
std::optional<bool> search(const std::string &pattern, std::string text) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.empty() ? "()" : pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    return std::nullopt;
  std::erase(text, '\0');
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

/// What `waitpid` would say of a host program that ended so.
std::optional<int32_t> wait_status(const Outcome &outcome) {
  switch (outcome.ending) {
  case Ending::Exited: return (outcome.status & 0xff) << 8;
  case Ending::Aborted: return SIGABRT;
  case Ending::Trapped: return SIGILL;
  case Ending::Faulted: return SIGSEGV;
  default: return std::nullopt;
  }
}

} // namespace

bool judge_death(DeathLog &log, const Outcome &outcome) {
  const std::optional<int32_t> status = wait_status(outcome);
  if (!log.dying || !status || log.known.size() == protocol::k_max_deaths)
    return false;
  Death death = *std::exchange(log.dying, std::nullopt);
  death.verdict = {*status, death.how == ReportKind::Death &&
                                search(death.pattern, death.errors).value_or(false)};
  log.known.push_back(std::move(death));
  log.reached = 0;
  return true;
}

std::string deaths_for_device(const DeathLog &log) {
  protocol::Deaths deaths{};
  for (const Death &death : log.known)
    deaths.verdicts[deaths.known++] = death.verdict;
  return {reinterpret_cast<const char *>(&deaths), sizeof deaths};
}

std::string death_outputs_for_device(const DeathLog &log) {
  std::vector<uint32_t> ends(protocol::k_max_deaths);
  std::string bytes;
  for (const auto &[death, end] : llvm::zip(log.known, ends))
    end = (bytes += death.has_matcher ? death.errors : "").size();
  bytes.insert(0, reinterpret_cast<const char *>(ends.data()), sizeof protocol::DeathOutputs::ends);
  bytes.resize(sizeof(protocol::DeathOutputs));
  return bytes;
}

std::string death_text(const DeviceReport &check, const Death &death) {
  const int32_t status = death.verdict.wait_status;
  std::string text = "Death test: " + check.source(0) + "\n    Result: ";
  if (death.how == ReportKind::DeathSurvived)
    text += "failed to die.\n Error msg:";
  else if (death.how == ReportKind::DeathReturned)
    text += "illegal return in test statement.\n Error msg:";
  else if (check.scalar(0) == 0)
    text += "died but not with expected exit code:\n            " +
            (status & 0x7f ? "Terminated by signal " + std::to_string(status)
                           : "Exited with exit status " + std::to_string(status >> 8)) +
            "\nActual msg:";
  else if (death.has_matcher)
    text += "died but not with expected error.\n  Expected: " + check.operand(1) + "\nActual msg:";
  else if (!search(death.pattern, ""))
    text += "died, but \"" + death.pattern +
            "\" is not a POSIX extended regular expression.\nActual msg:";
  else
    text += "died but not with expected error.\n  Expected: contains regular expression \"" +
            death.pattern + "\"\nActual msg:";
  for (llvm::StringRef line : llvm::split(death.errors, '\n'))
    text += "\n[  DEATH   ] " + line.str();
  return text;
}

} // namespace gridtest::loader
