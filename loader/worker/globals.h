// The image's globals that the loader writes. A value that is there already costs no driver call.
#pragma once

#include "loader/backends/driver.h"
#include "loader/support/error.h"

namespace gridtest::loader {

class Globals {
public:
  Globals(Device &device, const Image &image) : device_(device), image_(image) {}

  /// Does nothing if the image has no such global.
  llvm::Error set(llvm::StringRef name, const std::string &bytes) {
    const Global *global = image_.find_global(name);
    if (!global)
      return llvm::Error::success();
    if (global->size != bytes.size())
      return fail(image_.path() + ": " + name + " has " + llvm::Twine(global->size) +
                  " bytes, not " + llvm::Twine(bytes.size()) + "; rebuild the image");
    Known &known = known_[name];
    if (known.address == 0)
      GRIDTEST_TRY(device_.global_address(global->name).moveInto(known.address));
    if (known.bytes != bytes)
      GRIDTEST_TRY(device_.write(known.address, bytes.data(), bytes.size()));
    known.bytes = bytes;
    return llvm::Error::success();
  }

  /// For when the device may have changed them.
  void forget_values() {
    for (auto &entry : known_)
      entry.second.bytes.clear();
  }

private:
  struct Known {
    uint64_t address = 0;
    std::string bytes;
  };

  Device &device_;
  const Image &image_;
  llvm::StringMap<Known> known_;
};

} // namespace gridtest::loader
