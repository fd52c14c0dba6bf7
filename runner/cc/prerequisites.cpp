#include "runner/cc/prerequisites.h"

namespace gridtest::runner {

Words read_prerequisites(llvm::StringRef text) {
  Words files(1);
  for (text = text.split(": ").second; !text.empty(); text = text.drop_front()) {
    const bool is_escaped =
        text.starts_with("\\ ") || text.starts_with("\\#") || text.starts_with("$$");
    if (is_escaped || text.starts_with("\\\n"))
      text = text.drop_front();
    if (is_escaped || (text.front() != ' ' && text.front() != '\n'))
      files.back() += text.front();
    else
      files.emplace_back();
  }
  std::erase(files, "");
  return files;
}

} // namespace gridtest::runner
