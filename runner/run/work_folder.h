// The folder in which runs keep what they have built, and what has failed. Any number may share it.
#pragma once

#include "loader/support/io.h"

namespace gridtest::runner {

class WorkFolder {
public:
  /// Creates it if need be. Until this object goes, no run evicts a file that is made or touched.
  static llvm::Expected<WorkFolder> open(const std::string &path);

  const std::string &path() const { return path_; }
  /// All that we write is here, so that the folder itself may be one of the user's.
  std::string own_path() const { return path_ + "/" + k_own_name; }
  std::string builds_path() const { return own_path() + "/builds"; }

  /// Evicts the builds that have gone unused longest, down to this size.
  void trim(uint64_t bytes) const;
  /// Runs `body` while no other run does.
  llvm::Error exclusively(llvm::function_ref<llvm::Error()> body) const;

  /// The number is the version of the layout and of the builds' files.
  static constexpr char k_own_name[] = "gridtest-1";

private:
  std::string path_;
  loader::Descriptor lock_;
  int64_t opened_at_ = 0;
};

} // namespace gridtest::runner
