# A toolchain file: cmake --toolchain THIS_FILE [-DGRIDTEST_ARCHITECTURES=ARCH]
set(GRIDTEST_TRIPLE amdgcn-amd-amdhsa)
include("${CMAKE_CURRENT_LIST_DIR}/GridtestToolchain.cmake")
