// The reader of fat binaries, on ones that are put together here. Those that the compilers write
// are read by the tests of CUDA programs.
#include "gridtest/shared_logic/nvidia_targets.h"
#include "shared_logic/fat_binary.h"

#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include <random>

namespace gridtest::shared_logic {
namespace {

const std::string k_text = ".version 7.3" + std::string(5000, ' ');

template <typename Number> void put(std::string &bytes, size_t offset, Number number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
}

std::string entry(uint16_t kind, uint32_t capability, uint64_t flags = 0) {
  std::string header(64, '\0'), body = k_text;
  if ((flags & 0x2000) != 0)
    body.resize(LZ4_compress_default(k_text.data(), body.data(), k_text.size(), body.size()));
  if ((flags & 0x8000) != 0)
    body.resize(ZSTD_compress(body.data(), body.size(), k_text.data(), k_text.size(), 1));
  put(header, 0, kind);
  put<uint32_t>(header, 4, 64);
  put<uint64_t>(header, 8, body.size() + 3);
  put<uint32_t>(header, 16, body.size());
  put(header, 28, capability);
  put(header, 40, flags);
  put<uint64_t>(header, 56, k_text.size());
  return header + body + std::string(3, '\0');
}

std::string fat_binary(const std::string &entries) {
  std::string header(16, '\0');
  put<uint32_t>(header, 0, 0xba55ed50);
  put<uint16_t>(header, 6, 16);
  put<uint64_t>(header, 8, entries.size());
  return header + entries;
}

/// All the texts, or the first error.
std::string texts_of(const std::string &bytes) {
  auto entries = read_fat_binaries(bytes);
  if (!entries)
    return toString(entries.takeError());
  std::string all;
  for (const FatEntry &each : *entries) {
    auto text = each.text();
    if (!text)
      return toString(text.takeError());
    all += *text;
  }
  return all;
}

TEST(FatBinary, UnpacksEachPackingInASectionWithPadding) {
  EXPECT_EQ(texts_of(fat_binary(entry(1, 75) + entry(1, 75, 0x2000)) + std::string(5, '\0') +
                     fat_binary(entry(1, 75, 0x8000))),
            k_text + k_text + k_text);
}

TEST(FatBinary, GivesTheNewestPtxThatFits) {
  const std::string bytes =
      fat_binary(entry(1, 70) + entry(2, 86) + entry(1, 80) + entry(1, 90, 0x100000));
  const std::vector<FatEntry> entries = cantFail(read_fat_binaries(bytes));
  EXPECT_EQ(choose_ptx(entries, 60), nullptr);
  EXPECT_EQ(choose_ptx(entries, 75)->processor(), "sm_70");
  EXPECT_EQ(choose_ptx(entries, 86)->processor(), "sm_80");
  EXPECT_EQ(choose_ptx(entries, 90)->processor(), "sm_90a");
  EXPECT_EQ(choose_ptx(entries, 100)->processor(), "sm_80");
}

TEST(FatBinary, BelievesNoSize) {
  for (const uint64_t flags : {0x2000, 0x8000}) {
    const auto changed = [&](size_t offset, auto number) {
      std::string bytes = fat_binary(entry(1, 75, flags));
      put(bytes, offset, number);
      return texts_of(bytes);
    };
    EXPECT_EQ(changed(8, ~uint64_t{0}), "a fat binary is damaged: it runs past its end");
    EXPECT_EQ(changed(16 + 4, uint32_t{0}), "a fat binary is damaged: an entry runs past its end");
    EXPECT_EQ(changed(16 + 8, -uint64_t{64}),
              "a fat binary is damaged: an entry runs past its end");
    EXPECT_NE(changed(16 + 16, ~uint32_t{0}).find("packed bytes run past"), std::string::npos);
    EXPECT_NE(changed(16 + 56, uint64_t{1} << 29).find("cannot be unpacked"), std::string::npos);
    EXPECT_NE(changed(16 + 56, uint64_t{1} << 40).find("over 1 GiB"), std::string::npos);
  }
}

TEST(FatBinary, NoDamageMakesItsTextLongerThanItsBytesCanHold) {
  std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): it must be repeatable.
  const std::string whole = fat_binary(entry(1, 75, 0x2000) + entry(1, 75, 0x8000));
  for (int turn = 0; turn < 5000; ++turn) {
    std::string bytes = whole;
    bytes[generator() % bytes.size()] = static_cast<char>(generator());
    ASSERT_LT(texts_of(bytes).size(), 3 * k_text.size());
  }
}

} // namespace
} // namespace gridtest::shared_logic

// As ptxas 13.0 has it.
TEST(Targets, FitLaterGpusAsTheirSuffixAllows) {
  using gridtest::shared_logic::nvidia_code_fits;
  EXPECT_TRUE(nvidia_code_fits("sm_100", true, 120));
  EXPECT_FALSE(nvidia_code_fits("sm_100", false, 120));
  EXPECT_TRUE(nvidia_code_fits("sm_100f", true, 103));
  EXPECT_FALSE(nvidia_code_fits("sm_100f", true, 120));
  EXPECT_FALSE(nvidia_code_fits("sm_103f", true, 100));
  EXPECT_TRUE(nvidia_code_fits("sm_100a", true, 100));
  EXPECT_FALSE(nvidia_code_fits("sm_100a", true, 103));
}
