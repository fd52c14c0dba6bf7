# Builds one test's image for one architecture, with `gridtest cc`.

# Sets `result` to the flags for a target's `prefix`INCLUDE_DIRECTORIES and definitions.
function(_gridtest_inherited_flags target prefix result)
  set(folders "$<TARGET_PROPERTY:${target},${prefix}INCLUDE_DIRECTORIES>")
  # A header-only package may name /usr/include, which must not come before the device's C library.
  set(system "^/usr(/local)?/include/?$")
  set(flags "")
  foreach(flag_and_list "-I;$<FILTER:${folders},EXCLUDE,${system}>"
                        "-idirafter;$<FILTER:${folders},INCLUDE,${system}>"
                        "-D;$<TARGET_PROPERTY:${target},${prefix}COMPILE_DEFINITIONS>")
    list(POP_FRONT flag_and_list flag items)
    list(APPEND flags "$<$<BOOL:${items}>:${flag}$<JOIN:${items},$<SEMICOLON>${flag}>>")
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Sets `result` to the project's own targets among those that follow, and among all that they link.
function(_gridtest_linked_targets result)
  set(found "")
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending target)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" target "${target}")
    if(NOT TARGET "${target}")
      continue()
    endif()
    get_property(real TARGET ${target} PROPERTY ALIASED_TARGET)
    if(real)
      set(target ${real})
    endif()
    get_property(imported TARGET ${target} PROPERTY IMPORTED)
    if(NOT imported AND NOT target IN_LIST found)
      list(APPEND found ${target})
      get_property(public TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
      get_property(private TARGET ${target} PROPERTY LINK_LIBRARIES)
      list(APPEND pending ${public} ${private})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Adds a command for each source that is not a header, and its object to the caller's `objects`.
# The caller also gives `arch`, `folder`, `command`, `image` and `options`.
function(_gridtest_add_objects owner prefix base)
  _gridtest_inherited_flags(${owner} "${prefix}" inherited)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${base}" NORMALIZE)
    cmake_path(GET source FILENAME name)
    string(MD5 hash "${source}")
    string(SUBSTRING ${hash} 0 8 hash)
    set(object "${image}.dir/${name}.${hash}.o")
    if(name MATCHES "\\.(h|hh|hpp|hxx|cuh|inc|inl|ipp|tpp|def|txt|md)$" OR object IN_LIST objects)
      continue()
    elseif(NOT name MATCHES "\\.(c|cc|cpp|cxx|cu|hip)$")
      message(FATAL_ERROR "Gridtest cannot build ${source} for the device; "
                          "it takes .c, .cc, .cpp, .cxx, .cu and .hip files, named plainly")
    endif()
    add_custom_command(OUTPUT "${object}" DEPFILE "${object}.d" VERBATIM COMMAND_EXPAND_LISTS
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${image}.dir"
      COMMAND "${command}" cc --arch ${arch} ${inherited} ${options} -MD -MF "${object}.d"
              -MJ "${object}.json" -c "${source}" -o "${object}"
      DEPENDS "${source}" "${command}" COMMENT "Building ${name} for ${arch}")
    list(APPEND objects "${object}")
  endforeach()
  set(objects "${objects}" PARENT_SCOPE)
endfunction()

# `usage` is an interface library that links the test's libraries. The caller gives `arg_SOURCES`,
# `arg_LIBRARIES` and `arg_COMPILE_OPTIONS`.
function(_gridtest_add_image target arch image usage)
  _gridtest_program(gridtest command)
  set(options -O2 ${arg_COMPILE_OPTIONS})
  if(CMAKE_CXX_STANDARD GREATER 20 AND CMAKE_CXX_STANDARD LESS 98)
    list(PREPEND options -std=gnu++${CMAKE_CXX_STANDARD})
  endif()

  set(objects "")
  _gridtest_add_objects(${usage} INTERFACE_ "${CMAKE_CURRENT_SOURCE_DIR}" ${arg_SOURCES})
  # A library's host objects are of no use on the device, so its sources are built again.
  _gridtest_linked_targets(libraries ${arg_LIBRARIES})
  foreach(library IN LISTS libraries)
    get_property(base TARGET ${library} PROPERTY SOURCE_DIR)
    get_property(sources TARGET ${library} PROPERTY SOURCES)
    _gridtest_add_objects(${library} "" "${base}" ${sources})
    get_property(sources TARGET ${library} PROPERTY INTERFACE_SOURCES)
    _gridtest_add_objects(${usage} INTERFACE_ "${base}" ${sources})
  endforeach()

  cmake_path(GET image PARENT_PATH folder)
  list(TRANSFORM objects APPEND .json OUTPUT_VARIABLE fragments)
  set_property(GLOBAL APPEND PROPERTY "gridtest_fragments_${folder}" ${fragments})
  set_property(GLOBAL APPEND PROPERTY gridtest_folders "${folder}")
  set_property(GLOBAL APPEND PROPERTY gridtest_images ${target})
  add_custom_command(OUTPUT "${image}" DEPENDS ${objects} VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${command}" cc --arch ${arch} ${options} -Qunused-arguments ${objects} -o "${image}"
    COMMENT "Linking ${target}")
  add_custom_target(${target} ALL DEPENDS "${image}")
endfunction()

# Gives each architecture's folder a compile_commands.json, from what clang wrote for each object.
function(_gridtest_add_compile_databases)
  get_property(folders GLOBAL PROPERTY gridtest_folders)
  get_property(images GLOBAL PROPERTY gridtest_images)
  if(NOT images)
    return()
  endif()
  list(REMOVE_DUPLICATES folders)
  set(commands "")
  foreach(folder IN LISTS folders)
    get_property(fragments GLOBAL PROPERTY "gridtest_fragments_${folder}")
    file(WRITE "${folder}/fragments.list" "${fragments}")
    list(APPEND commands COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}"
                                 -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/JoinCommands.cmake")
  endforeach()
  add_custom_target(gridtest-compile-commands ALL ${commands} VERBATIM
                    COMMENT "Updating the device compile databases")
  add_dependencies(gridtest-compile-commands ${images})
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gridtest_add_compile_databases)
