#include "kernels/cases/kernel_images.h"

#include "loader/devices.h"
#include "loader/image/image.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "runner/run/pool.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace gridtest::cases {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using namespace runner;
using llvm::StringRef;
using loader::fail;

/// Nothing if there is none. PTX also serves the later GPUs that are present.
std::string built_in_image(const std::string &architecture) {
  const std::string folder = loader::library_dir() + "/kernels/";
  if (!StringRef(architecture).contains('/') && fs::is_regular_file(folder + architecture))
    return folder + architecture;
  if (loader::vendor_of(architecture) == loader::Vendor::Nvidia && fs::exists(folder + "sm_75") &&
      llvm::is_contained(loader::native_architectures(), architecture))
    return folder + "sm_75";
  return {};
}

bool is_linked(StringRef file) {
  return loader::is_source(file) || llvm::is_contained({".o", ".a"}, path::extension(file));
}

llvm::Expected<Images> open_images(const Settings &settings, llvm::ArrayRef<std::string> files) {
  Images images;
  for (const std::string &file : files) {
    llvm::Expected<loader::Image> image = loader::Image::open(file);
    if (!image)
      return image.takeError();
    if (!images.emplace(image->processor(), ImageFile{file, llvm::xxh3_64bits(image->bytes())})
             .second)
      return fail("--kernels names two images for " + image->processor());
  }
  if (settings.architectures.empty())
    return images;
  std::vector<std::string> architectures;
  GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  for (const std::string &architecture : architectures)
    if (!images.contains(architecture))
      return fail("--kernels names no image for " + architecture);
  std::erase_if(images,
                [&](auto &image) { return !llvm::is_contained(architectures, image.first); });
  return images;
}

} // namespace

llvm::Expected<Images> find_images(const runner::Settings &settings, const runner::Words &kernels,
                                   const runner::Words &compiler_flags,
                                   const runner::WorkFolder &work) {
  if (!llvm::all_of(kernels, is_linked))
    return llvm::any_of(kernels, is_linked)
               ? fail("--kernels takes sources and archives, or images, but not both")
               : open_images(settings, kernels);
  Words architectures, unbuilt;
  GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  const Words files =
      kernels.empty() ? Words{loader::library_dir() + "/kernels/built_in.cpp"} : kernels;

  Images images;
  for (const std::string &architecture : architectures) {
    images[architecture].path = kernels.empty() ? built_in_image(architecture) : "";
    if (images[architecture].path.empty())
      unbuilt.push_back(architecture);
  }
  std::string failure;
  build_in_pool(
      unbuilt.size(), settings.processes,
      [&](size_t task) {
        return build_image(work, unbuilt[task], files, settings.for_checkers(compiler_flags));
      },
      [&](size_t task, llvm::Expected<ImageFile> image) {
        const std::string why = toString(std::move(image).moveInto(images[unbuilt[task]]));
        if (!why.empty() && failure.empty())
          failure = "cannot build the kernels for " + unbuilt[task] + ":\n" + why;
      });
  if (!failure.empty())
    return fail(StringRef(failure).rtrim());
  return images;
}

} // namespace gridtest::cases
