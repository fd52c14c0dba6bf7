# Small helpers that the package shares with Gridtest's own build.

# Sets `result` to the triple of a processor such as sm_75 or gfx942.
function(_gridtest_triple arch result)
  if(arch MATCHES "^sm_[0-9]+[af]?$")
    set(${result} nvptx64-nvidia-cuda PARENT_SCOPE)
  elseif(arch MATCHES "^gfx[0-9]")
    set(${result} amdgcn-amd-amdhsa PARENT_SCOPE)
  else()
    message(FATAL_ERROR "'${arch}' is not a GPU architecture; use a name like sm_75 or gfx942")
  endif()
endfunction()

# Quotes one word for a POSIX shell, and adds it to `result` after a space.
function(_gridtest_append_shell_word result word)
  string(REPLACE "'" "'\\''" word "${word}")
  set(${result} "${${result}} '${word}'" PARENT_SCOPE)
endfunction()

# Sets `result` to that for each argument.
function(_gridtest_shell_words result)
  set(words "")
  foreach(word IN LISTS ARGN)
    _gridtest_append_shell_word(words "${word}")
  endforeach()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()
