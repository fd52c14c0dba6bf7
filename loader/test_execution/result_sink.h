// Where a launch's output and failures go.
#pragma once

#include "loader/reporters/results.h"
#include "loader/supervisor/session.h"

namespace gridtest::loader {

class ResultSink {
public:
  virtual ~ResultSink() = default;
  virtual llvm::Error show(OutputStream stream, llvm::StringRef text) = 0;
  virtual void add(Entry entry) = 0;
  virtual void set_property(const std::string &key, const std::string &value) = 0;
  virtual void count_suppressed() {}
};

} // namespace gridtest::loader
