add_library(gridtest-protocol INTERFACE)
target_include_directories(gridtest-protocol INTERFACE include)
gridtest_stage_headers(gridtest-protocol-headers include)
