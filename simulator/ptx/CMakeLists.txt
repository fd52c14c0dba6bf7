add_library(gridtest-sim-ptx STATIC
  lexer.cpp parse_module.cpp parse_body.cpp program.cpp
  decoder.cpp operands.cpp block_order.cpp ptx_warp.cpp undefined.cpp
  arithmetic.cpp integer.cpp floating.cpp conversion.cpp memory.cpp lanes.cpp control.cpp
  special.cpp)
target_link_libraries(gridtest-sim-ptx PUBLIC gridtest-sim-core)
# A loop over lanes that the compiler cannot vectorise is only slower.
target_compile_options(gridtest-sim-ptx PRIVATE -Wno-pass-failed)
