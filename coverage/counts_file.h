// Reads the files that protocol/coverage.h describes.
#pragma once

#include "coverage/model.h"

#include "llvm/Support/DataExtractor.h"

#include <set>

namespace gridtest::coverage {

/// After the first thing that is not there, every value is 0 or empty, and `finish` fails.
class MapReader {
public:
  explicit MapReader(llvm::StringRef map) : data_(map, true, 8) {}
  MapReader(const MapReader &) = delete;
  ~MapReader() { llvm::consumeError(cursor_.takeError()); }

  uint64_t number() { return data_.getULEB128(cursor_); }
  llvm::StringRef text() { return data_.getBytes(cursor_, number()); }
  bool has_more() { return cursor_ && !data_.eof(cursor_); }
  llvm::Error finish() { return cursor_.takeError(); }

private:
  llvm::DataExtractor data_;
  llvm::DataExtractor::Cursor cursor_{0};
};

/// The sources as they are now.
class Sources {
public:
  /// False if a file can be read and no longer has that hash. A hash of 0 fits any.
  bool is_current(const std::string &path, uint64_t hash);
  const std::set<std::string> &changed() const { return changed_; }

private:
  std::map<std::string, uint64_t> hashes_;
  std::set<std::string> changed_;
};

/// Leaves out libraries' files, and those that have changed since they were compiled.
llvm::Expected<Coverage> read_counts_file(const std::string &path, Sources &sources);

llvm::Expected<Coverage> read_regions(MapReader &map, llvm::ArrayRef<uint64_t> counters,
                                      Sources &sources);

} // namespace gridtest::coverage
