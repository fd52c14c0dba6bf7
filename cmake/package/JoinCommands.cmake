# Run at build time: joins the entries that clang's -MJ wrote into FOLDER/compile_commands.json.
file(READ "${FOLDER}/fragments.list" fragments)
set(entries "")
foreach(fragment IN LISTS fragments)
  # A library that is linked only on some condition may not have been built.
  if(EXISTS "${fragment}")
    file(READ "${fragment}" entry)
    string(APPEND entries "${entry}")
  endif()
endforeach()
string(REGEX REPLACE ",\n$" "\n" entries "${entries}")
file(WRITE "${FOLDER}/compile_commands.new" "[\n${entries}]\n")
file(COPY_FILE "${FOLDER}/compile_commands.new" "${FOLDER}/compile_commands.json" ONLY_IF_DIFFERENT)
file(REMOVE "${FOLDER}/compile_commands.new")
