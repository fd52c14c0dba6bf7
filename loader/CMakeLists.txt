add_library(gridtest-loader-support STATIC support/support.cpp)
gridtest_link_llvm(gridtest-loader-support support)
