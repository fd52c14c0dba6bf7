// Writes XML that is well-formed whatever bytes it is given.
#pragma once

#include "llvm/ADT/StringSet.h"

#include <vector>

namespace gridtest::loader {

class XmlWriter {
public:
  void open(llvm::StringRef element);
  /// Of the element that was just opened. A second one of the same name is dropped.
  void attribute(llvm::StringRef name, llvm::StringRef value);
  void attribute(llvm::StringRef name, uint64_t value) { attribute(name, std::to_string(value)); }
  /// `empty_end` ends an element that has no content. Without it, that gets an end tag.
  void close(llvm::StringRef empty_end = " />");
  void close_with_text(llvm::StringRef text);

  std::string finish() { return std::move(text_); }

private:
  void end_start_tag();
  void indent() { text_.append(2 * open_.size(), ' '); }

  std::string text_ = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  std::vector<std::string> open_;
  bool in_start_tag_ = false;
  llvm::StringSet<> attributes_;
};

} // namespace gridtest::loader
