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

# Adds a command for each source that is not a header and has none yet. Its object joins the caller's
# `objects`, and on `condition` the caller's `linked`. The caller also gives `arch`, `command`,
# `image` and `options`.
function(_gridtest_add_objects owner prefix base condition)
  _gridtest_inherited_flags(${owner} "${prefix}" inherited)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${base}" NORMALIZE)
    cmake_path(GET source FILENAME name)
    string(MD5 hash "${source}")
    string(SUBSTRING ${hash} 0 8 hash)
    set(object "${image}.dir/${name}.${hash}.o")
    if(name MATCHES "\\.(h|hh|hpp|hxx|cuh|inc|inl|ipp|tpp|def|txt|md)$")
      continue()
    elseif(NOT name MATCHES "\\.(c|cc|cpp|cxx|cu|hip)$")
      message(FATAL_ERROR "Gridtest cannot build ${source} for the device; "
                          "it takes .c, .cc, .cpp, .cxx, .cu and .hip files, named plainly")
    endif()
    list(APPEND linked "$<$<AND:${condition}>:${object}>")
    if(object IN_LIST objects)
      continue()
    endif()
    add_custom_command(OUTPUT "${object}" DEPFILE "${object}.d" VERBATIM COMMAND_EXPAND_LISTS
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${image}.dir"
      COMMAND "${command}" cc --arch ${arch} ${inherited} ${options} -MD -MF "${object}.d"
              -MJ "${object}.json" -c "${source}" -o "${object}"
      DEPENDS "${source}" "${command}" COMMENT "Building ${name} for ${arch}")
    list(APPEND objects "${object}")
    cmake_path(GET image PARENT_PATH folder)
    set_property(GLOBAL APPEND PROPERTY "gridtest_fragments_${folder}" "${object}.json")
  endforeach()
  set(objects "${objects}" PARENT_SCOPE)
  set(linked "${linked}" PARENT_SCOPE)
endfunction()

# The same for all that `usage` links. A library's host objects are of no use on the device, so its
# sources are built again.
function(_gridtest_add_library_objects usage)
  _gridtest_linked_targets(${usage} libraries conditions)
  foreach(library condition IN ZIP_LISTS libraries conditions)
    get_property(imported TARGET ${library} PROPERTY IMPORTED)
    if(imported)
      continue()
    endif()
    get_property(base TARGET ${library} PROPERTY SOURCE_DIR)
    get_property(sources TARGET ${library} PROPERTY SOURCES)
    _gridtest_add_objects(${library} "" "${base}" "${condition}" ${sources})
    get_property(sources TARGET ${library} PROPERTY INTERFACE_SOURCES)
    _gridtest_add_objects(${usage} INTERFACE_ "${base}" "${condition}" ${sources})
  endforeach()
  set(objects "${objects}" PARENT_SCOPE)
  set(linked "${linked}" PARENT_SCOPE)
endfunction()

# `usage` is an interface library that links the test's libraries. The caller gives `arg_SOURCES`
# and `arg_COMPILE_OPTIONS`.
function(_gridtest_add_image target arch image usage)
  _gridtest_program(gridtest command)
  set(options -O2 ${arg_COMPILE_OPTIONS})
  if(GRIDTEST_COVERAGE)
    list(PREPEND options --coverage)
  endif()
  if(GRIDTEST_CUDA_PATH)
    list(PREPEND options "--cuda-path=${GRIDTEST_CUDA_PATH}")
  endif()
  if(GRIDTEST_ROCM_PATH)
    list(PREPEND options "--rocm-path=${GRIDTEST_ROCM_PATH}")
  endif()
  if(CMAKE_CXX_STANDARD GREATER 20 AND CMAKE_CXX_STANDARD LESS 98)
    list(PREPEND options -std=gnu++${CMAKE_CXX_STANDARD})
  endif()

  set(objects "")
  set(linked "")
  _gridtest_add_objects(${usage} INTERFACE_ "${CMAKE_CURRENT_SOURCE_DIR}" 1 ${arg_SOURCES})
  _gridtest_add_library_objects(${usage})

  cmake_path(GET image PARENT_PATH folder)
  set_property(GLOBAL APPEND PROPERTY gridtest_folders "${folder}")
  set_property(GLOBAL APPEND PROPERTY gridtest_images ${target})
  set(all "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},gridtest_linked>>")
  set(all "$<FILTER:$<REMOVE_DUPLICATES:${all}>,INCLUDE,.>")
  add_custom_command(OUTPUT "${image}" DEPENDS "${all}" VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${command}" cc --arch ${arch} ${options} -Qunused-arguments "${all}" -o "${image}"
    COMMENT "Linking ${target}")
  add_custom_target(${target} ALL DEPENDS "${image}")
  foreach(name arch image usage options objects linked)
    set_property(TARGET ${target} PROPERTY gridtest_${name} "${${name}}")
  endforeach()
endfunction()

# A library may get more sources, or link more libraries, after a test has named it.
function(_gridtest_add_late_objects)
  _gridtest_program(gridtest command)
  get_property(images GLOBAL PROPERTY gridtest_images)
  foreach(target IN LISTS images)
    foreach(name arch image usage options objects linked)
      get_property(${name} TARGET ${target} PROPERTY gridtest_${name})
    endforeach()
    set(early "${objects}")
    _gridtest_add_library_objects(${usage})
    list(REMOVE_DUPLICATES linked)
    set_property(TARGET ${target} PROPERTY gridtest_linked "${linked}")
    list(REMOVE_ITEM objects ${early})
    set(late "")
    foreach(entry IN LISTS linked)
      if(entry MATCHES ">:([^>]*)>$" AND CMAKE_MATCH_1 IN_LIST objects)
        list(APPEND late "${entry}")
      endif()
    endforeach()
    if(late)
      add_custom_target(${target}-late DEPENDS ${late})
      add_dependencies(${target} ${target}-late)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gridtest_add_late_objects)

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
