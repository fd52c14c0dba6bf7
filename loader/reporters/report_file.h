// GoogleTest's XML and JSON reports. They are well-formed whatever bytes the results hold.
#pragma once

#include "loader/reporters/reporter.h"

namespace gridtest::loader {

enum class ReportFormat : uint8_t { Xml, Json };

/// A listing has only names, parameters, files and lines.
enum class ReportContent : uint8_t { Results, Listing };

std::string xml_report(const RunResult &run, ReportContent content = ReportContent::Results);
std::string json_report(const RunResult &run, ReportContent content = ReportContent::Results);

/// Whether the reports use the name themselves, so that a property cannot have it.
bool is_reserved_property(llvm::StringRef key);

/// Writes a report, atomically, when a run ends. A later iteration replaces the report of an
/// earlier one, unless that would hide a failure.
class FileReporter : public Reporter {
public:
  FileReporter(ReportFormat format, std::string path) : format_(format), path_(std::move(path)) {}

  void run_ended(const RunResult &run) override;
  void write(const RunResult &run, ReportContent content);

private:
  ReportFormat format_;
  std::string path_;
  bool wrote_failure_ = false;
};

} // namespace gridtest::loader
