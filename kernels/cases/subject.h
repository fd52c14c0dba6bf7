// The systems that a case can be run on, and what each answers.
#pragma once

#include "kernels/cases/description.h"
#include "loader/supervisor/session.h"

namespace gridtest::cases {

/// An error in its place means that the case could not be tried at all.
struct Answer {
  std::vector<Array> outputs;
  bool poisoned = false; ///< Whether the outputs began as `poison_unlike` the expected ones.

  bool refused = false;
  std::string rule; ///< Empty if the subject does not name its rules.
  std::string reason;

  /// Lines that fail the case whatever it expects: a crash, a changed input, a checker's finding.
  std::string faults;
  uint64_t suppressed = 0; ///< Findings.
};

inline Answer refusal(std::string rule, std::string reason) {
  return {.refused = true, .rule = std::move(rule), .reason = std::move(reason)};
}

class Subject {
public:
  virtual ~Subject() = default;
  virtual llvm::Expected<Answer> run(const Case &it) = 0;
  /// After a case has failed, whatever may explain it.
  virtual std::string explain() { return {}; }
  /// For reports. Empty until it is known.
  virtual std::string name() const = 0;
};

/// The plain implementation on the host, from which expected outputs are generated.
llvm::Expected<Answer> run_reference(const Description &description, llvm::ArrayRef<Array> inputs);
std::unique_ptr<Subject> reference_subject();

/// `grid`, if given, replaces each case's own.
std::unique_ptr<Subject> device_subject(loader::Image image, const loader::Options &options,
                                        std::optional<loader::Grid> grid,
                                        loader::WorkerProcess &worker);

/// Runs `command DESC.json FOLDER` in a shell, and reads FOLDER/OFM_NAME.npy.
std::unique_ptr<Subject> outside_subject(std::string command, double timeout_s);

inline constexpr double k_default_case_timeout_s = 60;

} // namespace gridtest::cases
