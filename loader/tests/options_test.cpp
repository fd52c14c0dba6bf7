#include "loader/options.h"

#include <gtest/gtest.h>

namespace gridtest::loader {
namespace {

llvm::Expected<Options> parse_words(Words words) {
  words.insert(words.begin(), "loader");
  return parse_options(words);
}

std::string complaint(Words words) {
  return llvm::toString(parse_words(std::move(words)).takeError());
}

class Variable {
public:
  Variable(const char *name, const char *value) : name_(name) { setenv(name, value, 1); }
  ~Variable() { unsetenv(name_); }

private:
  const char *name_;
};

TEST(Options, StopAtTheImage) {
  Options options = llvm::cantFail(parse_words(
      {"--threads", "8", "--threads-z=2", "-blocks-y", "3", "image", "--threads", "9"}));
  EXPECT_EQ(options.grid.threads, (Extent{8, 1, 2}));
  EXPECT_EQ(options.grid.blocks, (Extent{1, 3, 1}));
  EXPECT_EQ(options.arguments, (std::vector<std::string>{"--threads", "9"}));
}

TEST(Options, TakeTheFormsOfLlvm) {
  Options options = llvm::cantFail(
      parse_words({"--threads", "0x40", "--blocks=010", "--no-parallelism=true", "image"}));
  EXPECT_EQ(options.grid.threads[0], 64U);
  EXPECT_EQ(options.grid.blocks[0], 10U);
  EXPECT_EQ(options.device_jobs, 1U);
  EXPECT_FALSE(llvm::cantFail(parse_words({"--no-parallelism=false", "image"})).device_jobs);
}

TEST(Options, TakeSizesWithUnits) {
  for (const char *size : {"2097152", "2048K", "2m", "2MB", "2MiB"})
    EXPECT_EQ(llvm::cantFail(parse_words({"--heap-size", size, "image"})).heap_bytes, 2U << 20);
  for (const char *size : {"", "M", "-1", "1.5M", "2X", "257G", "17179869185G", "1"})
    EXPECT_NE(complaint({"--heap-size", size, "image"}), "") << size;
}

TEST(Options, FlagsBeatTheEnvironment) {
  Variable jobs("GRIDTEST_DEVICE_JOBS", "3"), device("GRIDTEST_DEVICE", "gpu:2"),
      threads("GRIDTEST_THREADS", "7");
  Options options = llvm::cantFail(parse_words({"image"}));
  EXPECT_EQ(options.device_jobs, 3U);
  EXPECT_EQ(options.device_index, 2U);
  EXPECT_EQ(options.grid.threads[0], 1U);
  options = llvm::cantFail(parse_words({"--no-parallelism", "--device", "sim", "image"}));
  EXPECT_EQ(options.device_jobs, 1U);
  EXPECT_EQ(options.device_index, std::nullopt);
}

TEST(Options, FollowCTestsResourceGroup) {
  Variable group("CTEST_RESOURCE_GROUP_0_GPUS", "id:5,slots:1");
  EXPECT_EQ(llvm::cantFail(parse_words({"--device=gpu", "image"})).device_index, 5U);
  EXPECT_EQ(llvm::cantFail(parse_words({"--device=sim", "image"})).device_index, std::nullopt);
}

TEST(Options, NameTheSourceOfABadValue) {
  EXPECT_EQ(complaint({"--thraeds", "1", "image"}),
            "unknown flag --thraeds; did you mean --threads?");
  EXPECT_EQ(complaint({"--timeout"}), "--timeout needs a value: --timeout SECONDS");
  EXPECT_EQ(complaint({"--timeout=nan", "image"}),
            "--timeout cannot be 'nan'; give a number of seconds, or 0 for no limit");
  Variable device("GRIDTEST_DEVICE", "cpu");
  EXPECT_EQ(complaint({"image"}), "GRIDTEST_DEVICE cannot be 'cpu'; give auto, gpu, gpu:N or sim");
}

} // namespace
} // namespace gridtest::loader
