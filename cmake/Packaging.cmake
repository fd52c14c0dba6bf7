# Installing and CPack. The build tree already has the layout, so installing is a copy.

set(package "${PROJECT_BINARY_DIR}/lib/cmake/Gridtest")
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_LIST_DIR}/package"
     "${CMAKE_CURRENT_LIST_DIR}/package/*")
foreach(file IN LISTS files)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/package/${file}" "${package}/${file}" COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${package}/GridtestConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS gridtest gridtest-coverage amdhsa-loader nvptx-loader RUNTIME DESTINATION bin)
install(FILES "${GRIDTEST_BIN_DIR}/amdhsa_loader" "${GRIDTEST_BIN_DIR}/nvptx_loader"
              "${GRIDTEST_BIN_DIR}/llvm-gpu-loader" DESTINATION bin)
install(DIRECTORY "${GRIDTEST_LIB_DIR}" "${PROJECT_BINARY_DIR}/lib/cmake" DESTINATION lib
        PATTERN clang.cfg EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/doc/gridtest)
install(DIRECTORY docs DESTINATION share/doc/gridtest)

set(CPACK_GENERATOR TGZ)
find_program(dpkg dpkg NO_CACHE)
if(dpkg)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_NAME gridtest)
set(CPACK_PACKAGE_CONTACT "Gridtest maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GoogleTest-style unit tests that run on the GPU")
set(CPACK_PACKAGE_DESCRIPTION "A device test library, loaders for AMD and NVIDIA, and a simulator.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
# Only building images needs these, so a GPU runner can do without them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, clang-tools-22, lld-22, llvm-22, libc++-22-dev")
include(CPack)
