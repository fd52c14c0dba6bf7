// The peer of a passing test on a GPU: `bare-launch [flags] IMAGE COUNT` launches an image's
// `_end` kernel and waits for it, COUNT times in one process, and prints nanoseconds for each.
// The image must have nothing to do there.
#include "loader/support/error.h"
#include "loader/worker/device_choice.h"
#include "loader/worker/program.h"

namespace gridtest::loader {
namespace {

llvm::Error time_launches(llvm::ArrayRef<std::string> command) {
  Options options;
  Image image;
  ChosenDevice chosen;
  unsigned count = 0;
  GRIDTEST_TRY(parse_options(command).moveInto(options));
  if (options.arguments.size() != 1 ||
      llvm::StringRef(options.arguments[0]).getAsInteger(10, count))
    return fail("give [flags] IMAGE COUNT");
  GRIDTEST_TRY(Image::open(options.image).moveInto(image));
  Compiled compiled;
  GRIDTEST_TRY(take_device(image, options, {}, [](llvm::StringRef) {}, chosen, compiled));
  GRIDTEST_TRY(chosen.device->load(image, {}, compiled.bytes));
  Program program(*chosen.device, image);
  GRIDTEST_TRY(program.set_up(options, chosen.info.simulated));
  const Launch launch{.kernel = "_end", .stack_bytes = options.stack_bytes};
  GRIDTEST_TRY(chosen.device->prepare(launch).takeError());
  double start = 0;
  for (unsigned done = 0; done <= count; ++done) {
    if (Outcome outcome = chosen.device->run(Queue::Outer, launch);
        outcome.ending != Ending::Completed)
      return fail("the launch " + outcome.detail);
    if (done == 0)
      start = now(); // The first launch also loads the kernel.
  }
  std::printf("%.0f\n", (now() - start) * 1e9 / count);
  return llvm::Error::success();
}

} // namespace
} // namespace gridtest::loader

int main(int argc, const char **argv) {
  using namespace gridtest::loader;
  llvm::Error error = time_launches(Words(argv, argv + argc));
  return error ? report_error(std::move(error)) : 0;
}
