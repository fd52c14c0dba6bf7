# bench.py builds what it times. These are for the bundle's benchmark, and for the linter.
add_executable(bare-launch EXCLUDE_FROM_ALL bare_launch.cpp)
target_link_libraries(bare-launch PRIVATE gridtest-loader)
gridtest_device_images(bench-one SOURCES one_test.cpp)
gridtest_device_images(bench-workloads SOURCES workloads.cpp ARCHITECTURES gfx942)
gridtest_device_images(bench-half-product SOURCES half_product.cpp ARCHITECTURES gfx942)
