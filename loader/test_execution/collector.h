// Hears one launch, and makes failures of what the device and a simulator say about it.
#pragma once

#include "loader/test_execution/deaths.h"
#include "loader/test_execution/expected_failures.h"

#include <map>
#include <variant>

namespace gridtest::loader {

/// The name that the plugin made up for a test's kernel means nothing to a user.
std::string without_kernel_names(std::string text);

class Collector : public Listener {
public:
  /// `deaths` is null outside a test.
  Collector(const Image &image, Session &session, const Grid &grid, ResultSink &sink,
            DeathLog *deaths = nullptr)
      : image_(image), session_(session), grid_(grid), sink_(sink), deaths_(deaths) {}

  llvm::Error on_output(OutputStream stream, llvm::StringRef text) override;
  void on_message(llvm::StringRef bytes) override;
  void on_finding(const Finding &finding) override;
  void on_inner_started(const InnerLaunch &launch) override;
  void on_inner_ended() override;

  /// Passes on all that was held back, and clears the device's tally. `context` is added to each
  /// failed check.
  llvm::Error finish(llvm::StringRef context = "");

  /// Whether a fatal failure or a skip means that what follows should not run.
  bool stopped() const { return stops_.any; }
  bool had_fatal_failure() const { return stops_.fatal; }
  /// Whether the launch was given only a few more seconds, after a fatal failure.
  bool hurried() const { return hurried_; }
  /// The simulator's account of why the launch did not complete.
  const std::vector<Finding> &causes() const { return causes_; }
  /// The reports of a kind that is no failure, in order.
  std::vector<const DeviceReport *> notes(protocol::ReportKind kind) const;

private:
  struct Output {
    OutputStream stream;
    std::string text;
  };
  /// The report that is shown for a check that failed on several threads.
  struct Shown {
    uint32_t token = 0;
    uint32_t at_least = 0;
  };

  std::optional<protocol::Tally> sent_tally() const;
  void finish_inner();
  void open(uint32_t token, llvm::StringRef bytes);
  void open_check(uint32_t token, const protocol::ReportHead &head);
  void note_death(uint32_t token, protocol::ReportKind kind);
  void note_expectation(const DeviceReport &note);
  llvm::Error release(llvm::StringRef context);
  void add_check(const DeviceReport &report, std::string text, llvm::StringRef threads,
                 llvm::StringRef context);
  void add_sites(const protocol::Tally *tally, llvm::StringRef context);
  void add_partial_sweeps(const protocol::Tally &tally, llvm::StringRef context);
  void add_properties();
  void add_findings();
  llvm::Expected<protocol::Tally> take_tally();

  const Image &image_;
  Session &session_;
  Grid grid_;
  ExpectedFailures sink_;
  DeathLog *deaths_;

  /// Hears an inner launch, and after its end the tally that the outer thread sends for it.
  std::unique_ptr<Collector> inner_;
  std::string inner_context_;
  std::string inner_error_;
  bool is_inner_ = false;
  bool has_heard_ = false; ///< Any message.

  std::map<uint32_t, DeviceReport> reports_; ///< By token, which is by age.
  size_t bytes_kept_ = 0;
  /// Output and tokens. Nothing says that a report is complete, so from the first failure on, the
  /// rest is held back to keep the order.
  std::vector<std::variant<Output, uint32_t>> held_;
  size_t bytes_held_ = 0;
  std::map<uint16_t, Shown> sites_;
  std::map<uint16_t, uint32_t> sweeps_; ///< For a site that counts shares, a report's token.
  std::map<uint32_t, size_t> death_of_; ///< For a failed death check, its statement.
  uint32_t dying_token_ = 0;
  std::vector<Finding> causes_;
  std::vector<std::pair<Finding, size_t>> checker_findings_; ///< Each with the number of its like.
  size_t findings_dropped_ = 0;
  bool tally_used_ = false;
  Stops stops_;
  bool hurried_ = false;
  bool garbled_ = false;
};

} // namespace gridtest::loader
