// Opens a file, tells its format, and indexes what the format's reader finds.
#include "loader/image/readers.h"
#include "loader/support/error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gridtest::loader {
namespace {

constexpr uint64_t k_max_initial_bytes = uint64_t{16} << 20;

llvm::Expected<ImageContents> read_contents(llvm::StringRef bytes) {
  if (bytes.empty())
    return fail("is empty");
  if (bytes.starts_with("\177ELF"))
    return read_elf(bytes);
  if (bytes.starts_with("BC\xc0\xde"))
    return fail("is LLVM bitcode that has not been linked");
  return read_ptx(bytes);
}

} // namespace

llvm::Expected<Image> Image::open(llvm::StringRef path) {
  llvm::sys::fs::file_status status;
  if (std::error_code code = llvm::sys::fs::status(path, status))
    return fail("cannot open " + path + ": " + code.message() + "; check the image's path");
  if (!llvm::sys::fs::is_regular_file(status))
    return fail(path + " is not a file; name an image that 'gridtest cc' has built");
  if (status.getSize() > k_max_bytes)
    return fail(path + " is over the limit of 1 GiB for an image; split it");
  // Read, not mapped: a build may rewrite the file while its tests run. LLVM heeds that only if it
  // is also asked for a closing NUL.
  auto buffer = llvm::MemoryBuffer::getFile(path, false, true, /*IsVolatile=*/true);
  if (!buffer)
    return fail("cannot read " + path + ": " + buffer.getError().message());
  return parse(path, (*buffer)->getBuffer().str());
}

llvm::Expected<Image> Image::parse(llvm::StringRef path, std::string bytes) {
  Image image;
  image.path_ = path;
  image.bytes_ = std::make_unique<std::string>(std::move(bytes));
  if (llvm::Error error = read_contents(*image.bytes_).moveInto(image.contents_))
    return fail(path + " " + llvm::toString(std::move(error)) +
                "; build an image with 'gridtest cc'");
  for (size_t index = 0; index < image.kernels().size(); ++index)
    image.kernel_index_.try_emplace(image.kernels()[index].name, index);
  for (size_t index = 0; index < image.globals().size(); ++index)
    image.global_index_.try_emplace(image.globals()[index].name, index);
  return image;
}

const Kernel *Image::find_kernel(llvm::StringRef name) const {
  auto found = kernel_index_.find(name);
  return found == kernel_index_.end() ? nullptr : &contents_.kernels[found->second];
}

const Global *Image::find_global(llvm::StringRef name) const {
  auto found = global_index_.find(name);
  return found == global_index_.end() ? nullptr : &contents_.globals[found->second];
}

llvm::Expected<std::string> Image::initial_bytes(const Global &global) const {
  if (global.size > k_max_initial_bytes)
    return fail(path_ + ": " + global.name + " is over the limit of 16 MiB");
  std::string bytes = format() == ImageFormat::Ptx ? "" : global.initializer.str();
  bytes.resize(global.size);
  if (format() == ImageFormat::Ptx)
    if (llvm::Error error = decode_ptx_initializer(global, bytes))
      return fail(path_ + ": " + global.name + " " + llvm::toString(std::move(error)));
  return bytes;
}

} // namespace gridtest::loader
