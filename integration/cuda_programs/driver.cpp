// A program that uses the driver API and NVRTC, and no runtime.
#include <cuda.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <dlfcn.h>

namespace {

#define CHECK(call) ASSERT_EQ(call, CUDA_SUCCESS)

constexpr char k_header[] = ".version 7.3\n.target sm_75\n.address_size 64\n";

/// Stores what `answer` returns. It has a `secret` of its own, as the other unit has.
constexpr char k_caller[] = R"(
.extern .func (.param .b32 r) answer();
.global .u32 secret = 100;
.visible .entry store(.param .u64 p) {
  .reg .b64 %rd; .reg .b32 %r<2>;
  { .param .b32 r; call (r), answer, (); ld.param.b32 %r0, [r]; }
  ld.global.u32 %r1, [secret]; add.u32 %r0, %r0, %r1;
  ld.param.u64 %rd, [p]; st.u32 [%rd], %r0; ret;
})";

constexpr char k_callee[] = R"(
.global .u32 secret = 23;
.visible .func (.param .b32 r) answer() {
  .reg .b32 %r; ld.global.u32 %r, [secret]; st.param.b32 [r], %r; ret;
})";

class Driver : public testing::Test {
protected:
  void SetUp() override {
    CHECK(cuInit(0));
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    CHECK(cuMemAlloc(&result, sizeof(int)));
  }

  void TearDown() override { CHECK(cuCtxDestroy(context)); }

  int run(CUfunction kernel, unsigned threads = 1) {
    void *arguments[] = {&result};
    int value = -1;
    EXPECT_EQ(cuMemsetD32(result, 0, 1), CUDA_SUCCESS);
    EXPECT_EQ(cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr),
              CUDA_SUCCESS);
    EXPECT_EQ(cuMemcpyDtoH(&value, result, sizeof value), CUDA_SUCCESS);
    return value;
  }

  CUcontext context = nullptr;
  CUdeviceptr result = 0;
};

TEST_F(Driver, KeepsAStackOfContexts) {
  CUcontext primary = nullptr, current = nullptr;
  CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
  CHECK(cuCtxPushCurrent(primary));
  CHECK(cuCtxPopCurrent(&current));
  EXPECT_EQ(current, primary);
  CHECK(cuCtxGetCurrent(&current));
  EXPECT_EQ(current, context);
  CHECK(cuDevicePrimaryCtxRelease(0));
}

TEST_F(Driver, FindsAFunctionByItsNameAndVersion) {
  void *found = nullptr;
  CUdriverProcAddressQueryResult status{};
  CHECK(cuGetProcAddress("cuMemGetInfo", &found, 12000, 0, &status));
  size_t free = 0, total = 0;
  CHECK(reinterpret_cast<decltype(&cuMemGetInfo)>(found)(&free, &total));
  EXPECT_LT(free, total);
  CHECK(cuGetProcAddress("cuNoSuchFunction", &found, 12000, 0, &status));
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  EXPECT_EQ(cuGetProcAddress("cuMemGetInfo", &found, 99000, 0, &status), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, LinksUnitsThatKeepTheirOwnNames) {
  CUlinkState link = nullptr;
  CHECK(cuLinkCreate(0, nullptr, nullptr, &link));
  for (const char *unit : {k_caller, k_callee}) {
    std::string text = std::string(k_header) + unit;
    CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "", 0, nullptr,
                        nullptr));
  }
  void *image = nullptr;
  size_t size = 0;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CHECK(cuLinkComplete(link, &image, &size));
  CHECK(cuModuleLoadData(&module, image));
  CHECK(cuLinkDestroy(link));
  CHECK(cuModuleGetFunction(&kernel, module, "store"));
  EXPECT_EQ(run(kernel), 123);
  EXPECT_EQ(cuModuleLoadData(&module, (std::string(k_header) + k_caller).c_str()),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(cuModuleLoad(&module, "/no/such/file"), CUDA_ERROR_FILE_NOT_FOUND);
}

// NVRTC is opened by hand, since a machine that has only a driver must be able to run the rest.
TEST_F(Driver, RunsWhatNvrtcCompiles) {
  void *nvrtc = dlopen(("libnvrtc.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  if (nvrtc == nullptr)
    GTEST_SKIP() << dlerror();
#define NVRTC(name, ...)                                                                           \
  ASSERT_EQ(reinterpret_cast<decltype(&(name))>(dlsym(nvrtc, #name))(__VA_ARGS__), NVRTC_SUCCESS)
  const char *source =
      R"(extern "C" __global__ void sum(int *total) { atomicAdd(total, threadIdx.x); })";
  const char *options[] = {"--gpu-architecture=compute_75"};
  nvrtcProgram program = nullptr;
  size_t size = 0;
  NVRTC(nvrtcCreateProgram, &program, source, "sum.cu", 0, nullptr, nullptr);
  NVRTC(nvrtcCompileProgram, program, 1, options);
  NVRTC(nvrtcGetPTXSize, program, &size);
  std::string ptx(size, '\0');
  NVRTC(nvrtcGetPTX, program, ptx.data());
  NVRTC(nvrtcDestroyProgram, &program);
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CHECK(cuLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_EQ(cuLibraryGetKernel(&kernel, library, "su"), CUDA_ERROR_NOT_FOUND);
  CHECK(cuLibraryGetKernel(&kernel, library, "sum"));
  EXPECT_EQ(run(reinterpret_cast<CUfunction>(kernel), 100), 4950);
  CHECK(cuLibraryUnload(library));
}

} // namespace
