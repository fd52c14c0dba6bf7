# Gives each source the flags with which its target ships it.
#
# They are known only once generator expressions are evaluated. So each source gets a generated file
# of settings, of which CarryOver.cmake makes a response file when the project is built.

function(_gridtest_settings_folder owner result)
  set(${result} "${CMAKE_BINARY_DIR}/gridtest-flags/${owner}/for-$<CONFIG>" PARENT_SCOPE)
endfunction()

# Sets `result` to a source's two files, without their endings .cmake and .flags.
function(_gridtest_settings_of owner source result)
  _gridtest_settings_folder(${owner} folder)
  string(MD5 hash "${source}")
  set(${result} "${folder}/${hash}" PARENT_SCOPE)
  set_property(GLOBAL APPEND PROPERTY gridtest_owners ${owner})
  set_property(TARGET ${owner} APPEND PROPERTY gridtest_sources "${source}")
endfunction()

# Says once what the device build leaves out.
function(_gridtest_leave_out what why)
  get_property(is_known GLOBAL PROPERTY "gridtest_left_out_${what}" SET)
  if(NOT is_known)
    set_property(GLOBAL PROPERTY "gridtest_left_out_${what}" TRUE)
    message(NOTICE "Gridtest: the device build leaves out ${what}: ${why}")
  endif()
endfunction()

function(_gridtest_add_setting name value)
  string(APPEND text "list(APPEND ${name} [==[${value}]==])\n")
  return(PROPAGATE text)
endfunction()

# A test's own sources take what its libraries ask of their users. They do not take the project's
# flags, whose NDEBUG would turn their assertions off.
function(_gridtest_generate_settings owner source)
  _gridtest_language(${owner} "${source}" language)
  get_property(type TARGET ${owner} PROPERTY TYPE)
  set(text "set(language ${language})\n")
  set(prefix "")
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(prefix INTERFACE_)
  else()
    get_property(folder TARGET ${owner} PROPERTY SOURCE_DIR)
    get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_${language}_FLAGS)
    _gridtest_add_setting(COMPILE_FLAGS "${flags}")
    foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
      string(TOUPPER ${config} name)
      get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_${language}_FLAGS_${name})
      _gridtest_add_setting(COMPILE_FLAGS "$<$<CONFIG:${config}>:${flags}>")
    endforeach()
    _gridtest_add_setting(COMPILE_FLAGS "$<TARGET_PROPERTY:COMPILE_FLAGS>")
    _gridtest_add_setting(STANDARD "$<TARGET_PROPERTY:${language}_STANDARD>")
    _gridtest_add_setting(EXTENSIONS "$<TARGET_PROPERTY:${language}_EXTENSIONS>")
  endif()
  if(type MATCHES "SHARED|MODULE")
    set(own "$<TARGET_PROPERTY:DEFINE_SYMBOL>")
    _gridtest_add_setting(COMPILE_DEFINITIONS
                          "$<IF:$<BOOL:${own}>,${own},$<MAKE_C_IDENTIFIER:${owner}_EXPORTS>>")
  endif()
  foreach(name COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FEATURES PRECOMPILE_HEADERS)
    _gridtest_add_setting(${name} "$<TARGET_PROPERTY:${owner},${prefix}${name}>")
  endforeach()
  foreach(name COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
    get_property(value SOURCE "${source}" TARGET_DIRECTORY ${owner} PROPERTY ${name})
    _gridtest_add_setting(SOURCE_${name} "${value}")
  endforeach()

  # The text is evaluated once for each language that the project has enabled.
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(evaluated IN ITEMS ${language} CXX ${enabled})
    if(evaluated IN_LIST enabled)
      set(condition CONDITION "$<COMPILE_LANGUAGE:${evaluated}>")
      break()
    endif()
  endforeach()
  _gridtest_settings_of(${owner} "${source}" settings)
  file(GENERATE OUTPUT "${settings}.cmake" CONTENT "${text}" ${condition} TARGET ${owner})
  set(settings "${settings}" PARENT_SCOPE)
endfunction()

# Adds the target OWNER-gridtest-flags, which makes the response files of all its sources, and after
# which its generated files exist.
function(_gridtest_add_flags_target owner)
  get_property(sources TARGET ${owner} PROPERTY gridtest_sources)
  list(REMOVE_DUPLICATES sources)
  set(files "")
  foreach(source IN LISTS sources)
    _gridtest_generate_settings(${owner} "${source}")
    list(APPEND files "${settings}.cmake")
  endforeach()
  _gridtest_program(gridtest command)
  _gridtest_settings_folder(${owner} folder)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CarryOver.cmake")
  string(REGEX REPLACE "-gridtest-usage$" "" name ${owner})
  add_custom_command(OUTPUT "${folder}/done" DEPENDS ${files} "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DGRIDTEST=${command}" -DOWNER=${name} "-DFOLDER=${folder}"
            "-DFILES=$<JOIN:${files},$<SEMICOLON>>" -P "${script}"
    COMMENT "Taking over the flags of ${name}")
  add_custom_target(${owner}-gridtest-flags DEPENDS "${folder}/done")

  get_property(first TARGET ${owner} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  get_property(listed TARGET ${owner} PROPERTY SOURCES)
  get_property(base TARGET ${owner} PROPERTY BINARY_DIR)
  list(FILTER listed EXCLUDE REGEX "[<>]")
  foreach(source IN LISTS listed sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${base}" NORMALIZE)
    get_property(is_generated SOURCE "${source}" TARGET_DIRECTORY ${owner} PROPERTY GENERATED)
    if(is_generated)
      list(APPEND first ${owner})
    endif()
  endforeach()
  if(first)
    add_dependencies(${owner}-gridtest-flags ${first})
  endif()
endfunction()
