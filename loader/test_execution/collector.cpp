// Nothing that the device sends is trusted: a test may have scribbled over anything. Sizes are
// capped, and a message that makes no sense fails the test.
#include "loader/test_execution/collector.h"

#include "gridtest/protocol/test_records.h"
#include "loader/reporters/report_file.h"
#include "loader/support/error.h"

#include "llvm/Support/Regex.h"

#include <cstring>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;
using protocol::Field;
using protocol::ReportKind;
using protocol::Severity;

/// Threads that have returned from a failed ASSERT may be what the others are waiting for.
constexpr double k_grace_s = 5;
constexpr size_t k_max_bytes_kept = size_t{256} << 20;
constexpr size_t k_max_bytes_held = size_t{16} << 20;
constexpr size_t k_max_findings = 10;

bool is_check(const protocol::ReportHead &head) { return head.kind < ReportKind::Progress; }

Finding for_the_user(Finding finding) {
  finding.text = without_kernel_names(finding.text);
  return finding;
}

} // namespace

std::string without_kernel_names(std::string text) {
  static const llvm::Regex k_name(std::string(protocol::k_test_kernel_prefix) +
                                  "[A-Za-z0-9_]*_[0-9a-f]+_[0-9]+");
  while (k_name.match(text))
    text = k_name.sub("the test's kernel", text);
  return text;
}

Error Collector::on_output(OutputStream stream, StringRef text) {
  if (inner_)
    return inner_->on_output(stream, text);
  if (deaths_ && deaths_->is_repeating())
    return Error::success();
  if (deaths_ && deaths_->dying && stream == OutputStream::Error) {
    std::string &errors = deaths_->dying->errors;
    errors += text.take_front(protocol::k_max_field_bytes - errors.size());
    return Error::success();
  }
  if (held_.empty())
    return sink_.show(stream, text);
  held_.emplace_back(Output{stream, text.str()});
  bytes_held_ += sizeof(Output) + text.size();
  return bytes_held_ > k_max_bytes_held ? release("") : Error::success();
}

void Collector::on_inner_started(const InnerLaunch &launch) {
  finish_inner();
  inner_error_ += toString(release("")); // The outer thread's reports are whole by now.
  inner_ = std::make_unique<Collector>(image_, session_, launch.grid, sink_, deaths_);
  inner_->is_inner_ = true;
  inner_context_ = "In " + launch.description() + ".";
}

void Collector::on_inner_ended() {
  session_.lift_limit();
  if (inner_ && !inner_->has_heard_)
    finish_inner();
}

std::optional<protocol::Tally> Collector::sent_tally() const {
  protocol::Tally tally{};
  if (reports_.empty() || reports_.rbegin()->second.head.kind != ReportKind::Tally)
    return std::nullopt;
  StringRef bytes = reports_.rbegin()->second.field(Field::Operand);
  return take_value(bytes, tally) ? std::optional(tally) : std::nullopt;
}

void Collector::finish_inner() {
  if (!inner_)
    return;
  const std::unique_ptr<Collector> inner = std::move(inner_);
  inner_error_ += toString(inner->finish(inner_context_));
  stops_.any |= inner->stops_.any;
  stops_.fatal |= inner->stops_.fatal && sink_.is_expecting();
  hurried_ = inner->hurried_ && !inner->sent_tally();
}

void Collector::on_message(StringRef bytes) {
  has_heard_ = true;
  if (inner_) {
    inner_->on_message(bytes);
    if (inner_->sent_tally())
      finish_inner();
    return;
  }
  protocol::PartHead part{};
  if (!take_value(bytes, part) || part.version != protocol::k_test_version ||
      part.field >= static_cast<uint16_t>(Field::Count) || bytes_kept_ > k_max_bytes_kept) {
    garbled_ = true;
    return;
  }
  if (part.field == static_cast<uint16_t>(Field::Head))
    return open(part.token, bytes);
  const auto report = reports_.find(part.token);
  if (report == reports_.end()) // It has been outranked.
    return;
  std::string &field = report->second.fields[part.field];
  bytes = bytes.take_front(protocol::k_max_field_bytes - field.size());
  field += bytes;
  bytes_kept_ += bytes.size();
}

void Collector::open(uint32_t token, StringRef bytes) {
  protocol::ReportHead head{};
  if (!take_value(bytes, head) || head.kind >= ReportKind::Count ||
      head.severity > Severity::Note || is_check(head) == (head.severity == Severity::Note) ||
      head.thread >= grid_.thread_count() ||
      (head.site != protocol::k_no_site && head.site >= protocol::k_max_sites) ||
      reports_.contains(token)) {
    garbled_ = true;
    return;
  }
  if (grid_.thread_count() > 1 && head.kind != ReportKind::Tally &&
      (hurried_ || head.severity == Severity::Fatal)) {
    hurried_ = true;
    session_.limit_launch(k_grace_s);
  }
  bytes_kept_ += sizeof(DeviceReport);
  if (is_check(head))
    return open_check(token, head);
  if (head.kind == ReportKind::Progress) {
    if (const auto site = sites_.find(head.site); site != sites_.end())
      site->second.at_least = std::max(site->second.at_least, head.count);
    return;
  }
  reports_[token].head = head;
  if (head.kind == ReportKind::SweepShare && head.site != protocol::k_no_site) {
    tally_used_ = true;
    sweeps_.try_emplace(head.site, token);
  }
  note_death(token, head.kind);
  if (head.kind >= ReportKind::FailureExpected)
    note_expectation(reports_[token]);
}

void Collector::note_expectation(const DeviceReport &note) {
  inner_error_ += toString(release("")); // The reports before it are whole by now.
  if (note.head.kind != ReportKind::ExpectationEnded)
    sink_.begin(note, stops_);
  else
    garbled_ |= !sink_.end(!deaths_ || !(deaths_->is_repeating() || deaths_->dying), stops_);
}

void Collector::open_check(uint32_t token, const protocol::ReportHead &head) {
  tally_used_ = true;
  // As in GoogleTest, a check inside a death statement does not count.
  if (deaths_ && deaths_->dying)
    return;
  stops_.any |= head.severity != Severity::Failure;
  stops_.fatal |= head.severity == Severity::Fatal;
  if (deaths_ && deaths_->is_repeating())
    return;
  if (head.site == protocol::k_no_site) {
    reports_[token].head = head;
    held_.emplace_back(token);
    if (head.kind == ReportKind::Death && deaths_ && deaths_->reached != 0)
      death_of_[token] = deaths_->reached - 1;
    return;
  }
  const auto [site, is_first] = sites_.try_emplace(head.site);
  Shown &shown = site->second;
  shown.at_least = std::max(shown.at_least, head.count);
  if (!is_first) {
    if (reports_[shown.token].head.rank >= head.rank)
      return;
    reports_.erase(shown.token);
  }
  shown.token = token;
  reports_[token].head = head;
}

void Collector::note_death(uint32_t token, ReportKind kind) {
  if (kind == ReportKind::DeathStatement) {
    if (!deaths_ || deaths_->dying) {
      sink_.add({.text = deaths_ ? "A death statement cannot hold another."
                                 : "A death statement can only be reached from a test."});
    } else if (deaths_->reached++ == deaths_->known.size()) {
      deaths_->dying.emplace();
      dying_token_ = token;
    }
  } else if ((kind == ReportKind::DeathSurvived || kind == ReportKind::DeathReturned) && deaths_ &&
             deaths_->dying) {
    deaths_->dying->how = kind;
  }
}

void Collector::on_finding(const Finding &finding) {
  if (finding.kind == protocol::FindingKind::Suppressed)
    return sink_.count_suppressed();
  if (finding.kind != protocol::FindingKind::Checker) {
    if (causes_.size() < k_max_findings)
      causes_.push_back(for_the_user(finding));
    return;
  }
  const auto kind_of = [](const Finding &one) {
    return StringRef(one.text).take_until(
        [](char c) { return c == '\n' || (c >= '0' && c <= '9'); });
  };
  for (auto &[first, count] : checker_findings_) {
    if (finding.line != 0 && first.line == finding.line && first.file == finding.file &&
        kind_of(first) == kind_of(finding)) {
      ++count;
      return;
    }
  }
  if (checker_findings_.size() < k_max_findings)
    checker_findings_.emplace_back(for_the_user(finding), 0);
  else
    ++findings_dropped_;
}

std::vector<const DeviceReport *> Collector::notes(ReportKind kind) const {
  std::vector<const DeviceReport *> notes;
  for (const auto &[token, report] : reports_)
    if (report.head.kind == kind)
      notes.push_back(&report);
  return notes;
}

void Collector::add_check(const DeviceReport &report, std::string text, StringRef threads,
                          StringRef context) {
  text = with_context(std::move(text), report);
  for (StringRef line : {threads, context})
    if (!line.empty())
      text += (text.empty() ? "" : "\n") + line.str();
  sink_.add({.status = report.head.severity == Severity::Skip ? Status::Skipped : Status::Failed,
             .file = report.field(Field::File),
             .line = report.head.line,
             .text = std::move(text)});
}

Error Collector::release(StringRef context) {
  std::string error;
  for (const auto &item : std::exchange(held_, {})) {
    if (const auto *output = std::get_if<Output>(&item)) {
      if (error.empty())
        error = toString(sink_.show(output->stream, output->text));
      continue;
    }
    const uint32_t token = std::get<uint32_t>(item);
    const DeviceReport &report = reports_[token];
    const auto death = death_of_.find(token);
    const bool has_threads = grid_.thread_count() > 1 || report.head.kind == ReportKind::Sweep;
    add_check(report,
              death != death_of_.end() && death->second < deaths_->known.size()
                  ? death_text(report, deaths_->known[death->second])
                  : check_text(report),
              has_threads ? threads_text(report, nullptr, report.head.count, grid_) : "", context);
  }
  bytes_held_ = 0;
  return error.empty() ? Error::success() : fail(error);
}

/// The lowest thread's checks come first, in the order in which it failed them. Unlike the order of
/// arrival, that is the same on every run.
void Collector::add_sites(const protocol::Tally *tally, StringRef context) {
  std::vector<Shown> order;
  order.reserve(sites_.size());
  for (const auto &[index, shown] : sites_)
    order.push_back(shown);
  std::ranges::sort(order, {}, [&](const Shown &shown) {
    const protocol::ReportHead &head = reports_[shown.token].head;
    // If the launch then died, a failed assertion is the likely cause.
    return std::tuple(!tally && head.severity != Severity::Fatal, head.thread, shown.token);
  });
  for (const Shown &shown : order) {
    const DeviceReport &report = reports_[shown.token];
    const protocol::CheckTally *site = tally ? &tally->sites[report.head.site] : nullptr;
    if (site && (site->count < shown.at_least || site->count > grid_.thread_count()))
      site = nullptr;
    add_check(report, check_text(report),
              grid_.thread_count() > 1 ? threads_text(report, site, shown.at_least, grid_) : "",
              context);
  }
}

/// A sweep's inputs are divided among all threads, so one that stays away leaves some unchecked.
void Collector::add_partial_sweeps(const protocol::Tally &tally, StringRef context) {
  const uint64_t threads = grid_.thread_count();
  std::vector<std::pair<const DeviceReport *, const protocol::CheckTally *>> partial;
  for (const auto &[index, token] : sweeps_)
    if (const protocol::CheckTally &site = tally.sites[index];
        site.count != threads || site.items % threads != 0)
      partial.emplace_back(&reports_[token], &site);
  std::ranges::sort(partial, {}, [](const auto &sweep) { return sweep.first->head.line; });
  for (const auto &[report, site] : partial)
    add_check(
        *report,
        "Some inputs of " + report->source(0) + " were not checked.\nThe grid divides them, and " +
            (site->count == threads ? "some threads reached the sweep more often than others."
                                    : "only " + std::to_string(site->count) + " of " +
                                          std::to_string(threads) + " threads reached the sweep."),
        "", context);
  if (threads > 1 && tally.single_reports != 0 && tally.late_reports == 0)
    sink_.add({.text = "Some inputs of a sweep were not checked.\nThe grid divides them, and not "
                       "all threads reached the sweep. Only " +
                       std::to_string(protocol::k_max_sites) +
                       " sweeps and failing checks can be told apart, and it is not among them."});
}

void Collector::add_properties() {
  std::map<std::string, uint32_t> setter;
  bool complained = false;
  for (const DeviceReport *property : notes(ReportKind::Property)) {
    const std::string key = property->operand(0);
    uint32_t &lowest = setter.try_emplace(key, UINT32_MAX).first->second;
    if (property->head.thread > lowest)
      continue;
    lowest = property->head.thread;
    if (!is_reserved_property(key))
      sink_.set_property(key, property->operand(1));
    else if (!std::exchange(complained, true))
      sink_.add({.text = "Reserved key used in RecordProperty(): " + key});
  }
}

void Collector::add_findings() {
  for (const auto &[finding, more] : std::exchange(checker_findings_, {}))
    sink_.add({.file = finding.file,
               .line = finding.line,
               .text = finding.text + (more == 0 ? ""
                                                 : "\nThere are " + std::to_string(more) +
                                                       " more like it on this line.")});
  if (findings_dropped_ != 0)
    sink_.add({.text = "The simulator made " + std::to_string(findings_dropped_) +
                       " more findings, which are not shown."});
}

llvm::Expected<protocol::Tally> Collector::take_tally() {
  protocol::Tally tally{};
  uint64_t address = 0;
  std::string bytes;
  GRIDTEST_TRY(session_.global_address(protocol::k_tally_symbol).moveInto(address));
  GRIDTEST_TRY(session_.read(address, sizeof tally).moveInto(bytes));
  GRIDTEST_TRY(session_.write(address, std::string(sizeof tally, '\0')));
  std::memcpy(&tally, bytes.data(), std::min(bytes.size(), sizeof tally));
  return tally;
}

Error Collector::finish(StringRef context) {
  finish_inner();
  sink_.give_up(stops_);
  if (deaths_ && deaths_->dying && dying_token_ != 0) {
    deaths_->dying->pattern = reports_[dying_token_].operand(0);
    deaths_->dying->has_matcher = reports_[dying_token_].raw_operand(0).empty();
  }

  std::optional<protocol::Tally> tally = sent_tally();
  const Global *global = image_.find_global(protocol::k_tally_symbol);
  const bool readable =
      tally_used_ && !is_inner_ && session_.alive() && global && global->size == sizeof *tally;
  Error error = readable ? take_tally().moveInto(tally) : Error::success();

  add_sites(tally ? &*tally : nullptr, context);
  // Threads that skipped or failed an assertion had their reason.
  if (tally && !stops_.any)
    add_partial_sweeps(*tally, context);
  error = joinErrors(std::move(error), release(context));
  if (!inner_error_.empty())
    error = joinErrors(std::move(error), fail(inner_error_));
  // On several threads, the first failure beyond the limit is both counted and sent.
  const uint64_t sent = grid_.thread_count() > 1 ? 1 : 0;
  if (tally && tally->unreported > sent)
    sink_.add({.text = "Checks failed " + std::to_string(tally->unreported - sent) +
                       " more times. A launch shows at most " +
                       (grid_.thread_count() == 1
                            ? std::to_string(protocol::k_max_single_reports) + " failures."
                            : std::to_string(protocol::k_max_sites) + " checks.")});
  add_properties();
  add_findings();
  if (garbled_)
    sink_.add({.text = "The device sent a report that makes no sense, or too much. Has a stray "
                       "write hit the test library?"});
  return error;
}

} // namespace gridtest::loader
