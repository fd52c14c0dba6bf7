# The simulated devices: a shared core, an interpreter and a driver library for each vendor.

# The interpreters must round exactly as written, and never fuse or set errno.
add_compile_options(-ffp-contract=off -fno-math-errno)

add_library(gridtest-sim-core STATIC
  core/access.cpp core/arithmetic.cpp core/block.cpp core/environment.cpp core/facts.cpp
  core/findings.cpp core/formats.cpp core/heap.cpp core/host_stack.cpp core/machine.cpp
  core/matrix.cpp core/memory.cpp core/scheduler.cpp core/undefined.cpp core/warp.cpp
  core/line_counts.cpp core/widened.cpp)
gridtest_link_llvm(gridtest-sim-core demangle)
set_target_properties(gridtest-sim-core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)

find_path(GRIDTEST_XBYAK_INCLUDE xbyak/xbyak.h REQUIRED)
add_library(gridtest-sim-fusion STATIC fusion/fuser.cpp)
target_compile_options(gridtest-sim-fusion PRIVATE "-idirafter${GRIDTEST_XBYAK_INCLUDE}")
target_link_libraries(gridtest-sim-fusion PUBLIC gridtest-sim-core)

add_library(gridtest-host-lines SHARED core/host_lines.cpp)
gridtest_link_llvm(gridtest-host-lines symbolize)

# The checkers, and the table through which a loader turns them on.
add_library(gridtest-sim-extension STATIC
  checkers/bounds.cpp checkers/checkers.cpp checkers/copies.cpp checkers/leak.cpp
  checkers/reports.cpp checkers/sync.cpp checkers/traffic.cpp checkers/uninit.cpp
  checkers/race/history.cpp checkers/race/judge.cpp checkers/race/knowledge.cpp
  checkers/race/order.cpp checkers/race/race.cpp checkers/race/reads.cpp checkers/race/trail.cpp
  checkers/race/wording.cpp extension/extension.cpp)
target_link_libraries(gridtest-sim-extension PUBLIC gridtest-sim-core)
gridtest_link_llvm(gridtest-sim-extension support)
set_target_properties(gridtest-sim-extension PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
add_dependencies(gridtest-sim-extension gridtest-host-lines)

add_subdirectory(ptx)
add_subdirectory(cuda)
add_subdirectory(cudart)
target_link_options(gridtest-sim-cuda PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/extension/cuda_exports.map")

add_subdirectory(amdgcn)
add_subdirectory(hsa)

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
