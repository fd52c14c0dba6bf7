#include "loader/image/image.h"

#include <gtest/gtest.h>

namespace gridtest::loader {
namespace {

using namespace std::string_literals;

const std::string k_module = R"(// A comment with a { in it.
.version 7.3
.target sm_80, debug
.address_size 64
.file 1 "a {file}.cpp"
.extern .func (.param .b32 r) vprintf(.param .b64 a);
.extern .shared .align 4 .b8 dynamic[];
.visible .entry declared();
.visible .global .align 4 .u32 scalar = 258;
.weak .const .align 1 .b8 elided[5] = {1, 255};
.global .align 2 .s16 negative[2][1] = {{-2}, {3}};
.global .align 4 .f32 real = 0f3F800000;
.global .align 8 .u64 mixed[3] = {7, generic(scalar)+4, 9};
.common .global .align 8 .b8 zeroed[3];
.visible .entry first(.param .u64 p) .maxntid 32, 1, 1 {
  { /* } */ ret; } // }
  .pragma "}";
}
.func helper() { ret; }
.entry second$1() { ret; }
)";

Image parsed(const std::string &text) { return llvm::cantFail(Image::parse("image", text)); }

std::string refusal(const std::string &text) {
  return llvm::toString(Image::parse("image", text).takeError());
}

std::string initial(const Image &image, const char *name) {
  llvm::Expected<std::string> bytes = image.initial_bytes(*image.find_global(name));
  return bytes ? *bytes : llvm::toString(bytes.takeError());
}

TEST(PtxReader, FindsOnlyDefinedKernels) {
  Image image = parsed(k_module);
  EXPECT_EQ(image.processor(), "sm_80");
  ASSERT_EQ(image.kernels().size(), 2U);
  EXPECT_EQ(image.kernels()[0].name, "first");
  EXPECT_EQ(image.kernels()[1].name, "second$1");
  EXPECT_EQ(image.find_global("dynamic"), nullptr);
}

TEST(PtxReader, DecodesInitializers) {
  Image image = parsed(k_module);
  EXPECT_EQ(initial(image, "scalar"), "\2\1\0\0"s);
  EXPECT_EQ(initial(image, "elided"), "\1\xff\0\0\0"s);
  EXPECT_EQ(initial(image, "negative"), "\xfe\xff\3\0"s);
  EXPECT_EQ(initial(image, "real"), "\0\0\x80\x3f"s);
  EXPECT_EQ(initial(image, "mixed"), "\7" + std::string(15, 0) + "\11" + std::string(7, 0));
  EXPECT_EQ(initial(image, "zeroed"), "\0\0\0"s);
}

TEST(PtxReader, TakesBytesInEverySpelling) {
  Image image =
      parsed(k_module + ".global .b8 bytes[9] = {1, 010, 0, 0x10,  255,7, -1, 0xFF(x), 9};");
  EXPECT_EQ(initial(image, "bytes"), "\1\10\0\x10\xff\7\xff\0\11"s);
}

TEST(PtxReader, RefusesBadInitializers) {
  Image image = parsed(k_module + ".global .b8 long[1] = {1, 2}; .global .b8 huge[99999999999];");
  EXPECT_EQ(initial(image, "long"), "image: long has a malformed initializer");
  EXPECT_EQ(initial(image, "huge"), "image: huge is over the limit of 16 MiB");
}

TEST(PtxReader, NoticesEveryCutInsideAKernel) {
  size_t start = k_module.find(".entry first"), end = k_module.find("}\n.func");
  for (size_t size = start; size <= end; ++size)
    EXPECT_NE(refusal(k_module.substr(0, size)).find("is truncated"), std::string::npos) << size;
}

TEST(Image, NamesWhatAFileIsInstead) {
  const std::string cure = "; build an image with 'gridtest cc'";
  EXPECT_EQ(refusal(""), "image is empty" + cure);
  EXPECT_EQ(refusal("int main() {}"),
            "image is neither PTX, a cubin nor an AMD code object" + cure);
  EXPECT_EQ(refusal("BC\xc0\xde"), "image is LLVM bitcode that has not been linked" + cure);
  EXPECT_EQ(refusal("\177ELF"), "image is truncated" + cure);
  EXPECT_EQ(refusal(".version 7.3\n"), "image is PTX without a .target" + cure);
  EXPECT_EQ(llvm::toString(Image::open("/proc/self/exe").takeError()),
            "/proc/self/exe is an ELF file for a CPU, not for a GPU" + cure);
}

} // namespace
} // namespace gridtest::loader
