add_library(gridtest-loader-reporters STATIC console.cpp report_file.cpp xml.cpp)
target_link_libraries(gridtest-loader-reporters PUBLIC gridtest-loader-support)
