#include "loader/support/files.h"

#include "loader/support/error.h"
#include "loader/support/io.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <fstream>
#include <random>
#include <unistd.h>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

std::string head_of(const std::string &path) {
  std::string head(512, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

bool ends_in(StringRef path, std::initializer_list<StringRef> endings) {
  return llvm::is_contained(endings, llvm::sys::path::extension(path));
}

/// What a link leads to, or else the path itself.
std::string resolved(StringRef path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path.str() : real.str().str();
}

} // namespace

bool is_source(StringRef path) {
  return ends_in(path, {".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip"});
}

bool looks_like_image(const std::string &path) {
  if (ends_in(path, {".image", ".ptx", ".cubin", ".hsaco"}))
    return true;
  const std::string head = head_of(path);
  if (!head.starts_with("\177ELF") || head.size() < 20)
    return ("\n" + head).find("\n.version ") != std::string::npos;
  const uint16_t type = llvm::support::endian::read16le(&head[16]);
  const uint16_t machine = llvm::support::endian::read16le(&head[18]);
  return type != llvm::ELF::ET_REL &&
         (machine == llvm::ELF::EM_AMDGPU || machine == llvm::ELF::EM_CUDA);
}

llvm::Expected<std::vector<std::string>> read_lines(StringRef path, StringRef what) {
  const auto buffer = llvm::MemoryBuffer::getFileAsStream(path);
  if (!buffer)
    return fail("cannot read " + what + " " + path + ": " + buffer.getError().message());
  std::string text = (*buffer)->getBuffer().str();
  if (llvm::ArrayRef<char> bytes(text.data(), text.size()); llvm::hasUTF16ByteOrderMark(bytes))
    if (std::string narrow; llvm::convertUTF16ToUTF8String(bytes, narrow))
      text = narrow;
  if (StringRef(text).contains('\0'))
    return fail(path + " is not text; save it as UTF-8");
  text = llvm::join(llvm::split(text, "\r\n"), "\n");
  llvm::replace(text, '\r', '\n');
  std::vector<std::string> lines;
  for (StringRef line : llvm::split(text, '\n')) {
    line.consume_front("\uFEFF");
    lines.emplace_back(line.trim());
  }
  return lines;
}

std::set<std::string> entries_of(const llvm::Twine &folder) {
  std::set<std::string> entries;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code))
    entries.insert(entry->path());
  return entries;
}

llvm::Error create_folder(StringRef path) {
  if (const std::error_code code =
          llvm::sys::fs::create_directories(path, true, llvm::sys::fs::all_all))
    return fail("cannot create " + path + ": " + code.message());
  return Error::success();
}

std::string unique_path(const llvm::Twine &prefix) {
  std::random_device dice;
  return prefix.str() + llvm::utohexstr(uint64_t{dice()} << 32 | dice(), true, 16);
}

std::string temporary_path() {
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(true, folder);
  return unique_path(folder + "/gridtest-");
}

Error write_file_atomically(StringRef path, StringRef bytes) {
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path)) {
    const Descriptor output(open(path.str().c_str(), O_WRONLY | O_CLOEXEC));
    return output ? write_all(output.get(), bytes, path) : fail_with_errno("cannot open " + path);
  }
  // A rename would replace a link instead of the file that it names.
  const std::string target = resolved(path);
  if (const StringRef folder = llvm::sys::path::parent_path(target); !folder.empty())
    GRIDTEST_TRY(create_folder(folder));

  const std::string temporary = unique_path(target + ".") + ".tmp";
  const Descriptor output(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!output)
    return fail_with_errno("cannot write to " + path);
  Error error = write_all(output.get(), bytes, path);
  if (!error && rename(temporary.c_str(), target.c_str()) != 0)
    error = fail_with_errno("cannot write to " + path);
  if (error)
    unlink(temporary.c_str());
  return error;
}

Error refuse_to_overwrite(const std::string &output, llvm::ArrayRef<std::string> inputs) {
  if (!llvm::sys::fs::is_regular_file(output))
    return Error::success();
  const std::string target = resolved(output);
  if (llvm::any_of(inputs,
                   [&](StringRef input) { return llvm::sys::fs::equivalent(input, output); }))
    return fail(output + " is an input, and would be overwritten; name another output");
  if (is_source(target) || ends_in(target, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"}))
    return fail(output + " is a source, and would be overwritten; name another output");
  return Error::success();
}

Error remove_old_report(const std::string &path, llvm::ArrayRef<std::string> inputs) {
  if (!llvm::sys::fs::is_regular_file(path))
    return Error::success();
  GRIDTEST_TRY(refuse_to_overwrite(path, inputs));
  const std::string head = head_of(path);
  if (looks_like_image(path) || StringRef(head).contains('\0') || head.starts_with("!<"))
    return fail(
        path +
        " is an image or another binary file, and would be overwritten; name another output");
  // A link stays, and leads to an empty file. One to a descriptor, as /dev/stdout is, is not ours.
  const bool is_link = llvm::sys::fs::is_symlink_file(path);
  if (is_link && (path.starts_with("/dev/") || path.starts_with("/proc/")))
    return Error::success();
  if ((is_link ? truncate(path.c_str(), 0) : unlink(path.c_str())) != 0 && errno != ENOENT)
    return fail_with_errno("cannot remove the old report " + path);
  return Error::success();
}

} // namespace gridtest::loader
