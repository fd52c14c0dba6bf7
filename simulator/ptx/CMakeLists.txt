add_library(gridtest-sim-ptx STATIC
  lexer.cpp parse_module.cpp parse_body.cpp program.cpp
  decoder.cpp driver_functions.cpp operands.cpp block_order.cpp ptx_warp.cpp undefined.cpp
  arithmetic.cpp integer.cpp floating.cpp conversion.cpp memory.cpp lanes.cpp control.cpp
  special.cpp used_bytes.cpp addresses.cpp atomics.cpp copies.cpp matrix.cpp narrow.cpp video.cpp
  polls.cpp formulas.cpp)
target_link_libraries(gridtest-sim-ptx PUBLIC gridtest-sim-fusion)
# A loop over lanes that the compiler cannot vectorise is only slower.
target_compile_options(gridtest-sim-ptx PRIVATE -Wno-pass-failed)
set_target_properties(gridtest-sim-ptx PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(lexer.cpp parse_module.cpp parse_body.cpp program.cpp block_order.cpp
                            used_bytes.cpp
                            PROPERTIES UNITY_GROUP reading)
set_source_files_properties(decoder.cpp operands.cpp arithmetic.cpp conversion.cpp undefined.cpp
                            formulas.cpp
                            PROPERTIES UNITY_GROUP decoding)
set_source_files_properties(ptx_warp.cpp memory.cpp lanes.cpp control.cpp special.cpp
                            PROPERTIES UNITY_GROUP running)
set_source_files_properties(addresses.cpp atomics.cpp copies.cpp matrix.cpp narrow.cpp video.cpp
                            polls.cpp
                            PROPERTIES UNITY_GROUP families)
