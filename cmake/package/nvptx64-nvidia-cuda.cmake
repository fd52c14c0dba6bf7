# A toolchain file: cmake --toolchain THIS_FILE [-DGRIDTEST_ARCHITECTURES=ARCH]
set(GRIDTEST_TRIPLE nvptx64-nvidia-cuda)
include("${CMAKE_CURRENT_LIST_DIR}/GridtestToolchain.cmake")
