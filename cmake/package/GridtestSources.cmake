# Finds the sources of a target that the device build takes, also through generator expressions.

# Sets `result` to a source's language, to HOST for one that only the host can build, and to nothing
# for a file that is not compiled.
function(_gridtest_language owner source result)
  get_property(language SOURCE "${source}" TARGET_DIRECTORY ${owner} PROPERTY LANGUAGE)
  get_property(is_header SOURCE "${source}" TARGET_DIRECTORY ${owner} PROPERTY HEADER_FILE_ONLY)
  set(endings "c" "cc|cpp|cxx|c[+][+]|C" "cu" "hip" "s|S|asm|o|obj|a|m|mm|[fF](90|95|03)?|ispc|cppm|ixx")
  set(languages C CXX CUDA HIP HOST)
  foreach(ending usual IN ZIP_LISTS endings languages)
    if(NOT language AND source MATCHES "\\.(${ending})$")
      set(language ${usual})
    endif()
  endforeach()
  if(is_header)
    set(language "")
  elseif(language AND NOT language IN_LIST languages)
    set(language HOST)
  endif()
  set(${result} "${language}" PARENT_SCOPE)
endfunction()

# Sets `names` to the files and $<TARGET_OBJECTS> that an item of `owner`'s sources may stand for, and
# `conditions` to a generator expression for each, which says whether it does.
function(_gridtest_source_choices owner item names conditions)
  string(REGEX REPLACE "^\\$<BUILD_(LOCAL_)?INTERFACE:([^<>]*)>$" "\\2" item "${item}")
  if(NOT item MATCHES "\\$<" OR item MATCHES "^\\$<TARGET_OBJECTS:[^<>]*>$")
    set(${names} "${item}" PARENT_SCOPE)
    set(${conditions} 1 PARENT_SCOPE)
    return()
  endif()
  string(REPLACE "$<COMMA>" ";" value "${item}")
  string(REGEX MATCHALL "\\$<TARGET_OBJECTS:[^<>]*>" found "${value}")
  string(REGEX REPLACE "\\$<TARGET_OBJECTS:([^<>]*)>" "objects-of-\\1" value "${value}")
  string(REGEX MATCHALL ">?[^<>:,;$]*\\.[A-Za-z0-9+]+" files "${value}")
  if(files MATCHES "(^|;)>")
    message(FATAL_ERROR "Gridtest cannot build ${item} for the device: a generator expression may "
                        "choose a source, but not make up its name")
  endif()
  # A property keeps the expression whole, to be evaluated as one of that target's.
  string(MD5 key "${value}")
  set_property(TARGET ${owner} PROPERTY gridtest_${key} "${value}")
  set(chosen "$<TARGET_GENEX_EVAL:${owner},$<TARGET_PROPERTY:${owner},gridtest_${key}>>")
  set(${names} ${found} ${files} PARENT_SCOPE)
  list(TRANSFORM found REPLACE "^\\$<TARGET_OBJECTS:(.*)>$" "objects-of-\\1")
  list(APPEND found ${files})
  list(TRANSFORM found REPLACE "^(.+)$" "$<IN_LIST:\\1,${chosen}>")
  set(${conditions} "${found}" PARENT_SCOPE)
endfunction()
