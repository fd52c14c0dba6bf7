#include "loader/rpc/resources.h"

#include "gridtest/protocol/rpc.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace gridtest::loader {

uint64_t FileTable::open(llvm::StringRef path, llvm::StringRef mode) {
  mode = mode.split('\0').first;
  if (files_.size() >= k_max_open || mode.empty() || !llvm::StringRef("rwa").contains(mode[0]) ||
      mode.find_first_not_of("b+xt", 1) != llvm::StringRef::npos)
    return 0;
  std::FILE *file = std::fopen(path.str().c_str(), mode.str().c_str());
  if (!file)
    return 0;
  last_handle_ += 4; // The low two bits are the standard streams'.
  files_[last_handle_].reset(file);
  return last_handle_;
}

std::FILE *FileTable::find(uint64_t handle) const {
  if (protocol::StandardStream{handle & 3} == protocol::StandardStream::In)
    return stdin;
  auto found = files_.find(handle);
  return found == files_.end() ? nullptr : found->second.get();
}

int FileTable::close(uint64_t handle) {
  auto entry = files_.extract(handle);
  return entry ? std::fclose(entry.mapped().release()) : 0;
}

int FileTable::flush_all() {
  int result = 0;
  for (auto &[handle, file] : files_)
    result |= std::fflush(file.get());
  return result;
}

uint64_t Arena::allocate(uint64_t size) {
  if (size == 0 || size > size_)
    return 0;
  // That allocator finds a slab's header by masking a pointer, so slabs need their own alignment.
  uint64_t alignment = std::clamp<uint64_t>(llvm::PowerOf2Ceil(size), 16, uint64_t{2} << 20);
  uint64_t start = llvm::alignTo(base_, alignment);
  for (auto [taken, end] : blocks_) {
    if (start + size <= taken)
      break;
    start = std::max(start, llvm::alignTo(end, alignment));
  }
  if (start + size > base_ + size_)
    return 0;
  blocks_[start] = start + size;
  return start;
}

} // namespace gridtest::loader
