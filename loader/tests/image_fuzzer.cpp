// Reads any bytes as an image, and then all that a loader would ask of it.
#include "loader/worker/program.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace gridtest::loader;
  std::optional<Image> image = llvm::expectedToOptional(Image::parse("image", {data, data + size}));
  if (!image)
    return 0;
  llvm::consumeError(check_runnable(*image));
  for (const Global &global : image->globals().take_front(64))
    llvm::consumeError(image->initial_bytes(global).takeError());
  return 0;
}
