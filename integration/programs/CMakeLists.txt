# Programs with a `main` of their own, which test start-up and the runtime.
set(include_root "-I${PROJECT_SOURCE_DIR}")

gridtest_native_program(arguments-native arguments.c)
gridtest_device_test(arguments SOURCES arguments.c NATIVE arguments-native
  ARGS one "two words" -42 --threads 7 "grüß" ENV COLOUR=red EMPTY= SUM=1+1=2)

set(sources constructors.cpp constructors_second.cpp)
gridtest_native_program(constructors-native ${sources})
foreach(level O0 O2)
  gridtest_device_test(constructors-${level} SOURCES ${sources}
    COMPILE_OPTIONS ${include_root} -${level}
    LOADER_ARGS --blocks 2 --threads 96 NATIVE constructors-native)
endforeach()

gridtest_device_images(endings SOURCES endings.cpp COMPILE_OPTIONS ${include_root})
function(add_ending name status)
  gridtest_device_test(ending-${name} IMAGE endings LOADER_ARGS --blocks 2 --threads 100
                       STATUS ${status} ${ARGN})
endfunction()
set(clean STDOUT "${CMAKE_CURRENT_SOURCE_DIR}/endings_clean.txt")
set(silent STDOUT "${CMAKE_CURRENT_SOURCE_DIR}/nothing.txt")
set(died MATCH "^last words" NO_MATCH "destructor.* ran")
add_ending(zero 0 ARGS return 0 ${clean})
add_ending(seven 7 ARGS return 7 ${clean})
add_ending(256 1 ARGS return 256 ${clean})
add_ending(negative 255 ARGS return -1 ${clean})
add_ending(bits 37 ARGS return-bits ${clean})
add_ending(exit-one 5 ARGS exit-one 5 ${clean})
add_ending(exit-all 6 ARGS exit-all 6 ${clean})
add_ending(exit-zero 0 ARGS exit-all 0 ${clean})
add_ending(exit-at-once 9 ARGS exit-at-once 9 ${silent})
add_ending(constructor 3 ARGS return 0 ENV EXIT_IN_CONSTRUCTOR=3 NO_MATCH "^destructor ran")
add_ending(destructor 4 ARGS return 0 ENV EXIT_IN_DESTRUCTOR=4 ${clean})
add_ending(abort 134 ARGS abort ${died})
add_ending(trap 134 ARGS trap ${died})
add_ending(assert 134 ARGS assert ${died} MATCH
  "endings.cpp:[0-9]+: .*thread != 41' failed in block .0,0,0., thread .41,0,0.")
add_ending(assert-all 134 ARGS assert-all ${died} MATCH "Assertion .*assert-all")

foreach(level O0 O2)
  set(image threads-${level})
  gridtest_device_images(${image} SOURCES threads.cpp COMPILE_OPTIONS -${level})
  gridtest_device_test(ids-${level} IMAGE ${image} ARGS ids MATCH "^2520 threads arrived$"
    LOADER_ARGS --blocks-x 3 --blocks-y 2 --blocks-z 4 --threads-x 5 --threads-y 7 --threads-z 3)
  foreach(case barriers shuffles atomics statics)
    gridtest_device_test(${case}-${level} IMAGE ${image} ARGS ${case}
      LOADER_ARGS --blocks 3 --threads 192 MATCH "^576 threads arrived$")
  endforeach()
endforeach()

gridtest_native_program(printing-native printing.cpp)
foreach(level O0 O2)
  gridtest_device_test(printing-${level} SOURCES printing.cpp
    COMPILE_OPTIONS ${include_root} -${level} LOADER_ARGS --blocks 3 --threads 100 --rpc-ports 2
    NATIVE printing-native ANY_ORDER MATCH "^error from 12$" "^error from 292$")
endforeach()
gridtest_device_test(printing-shuffled IMAGE printing-O2 SIMULATOR_ONLY NATIVE printing-native
  ANY_ORDER LOADER_ARGS --blocks 3 --threads 100 --rpc-ports 2 --schedule-seed 3)
gridtest_device_test(statics-shuffled IMAGE threads-O2 SIMULATOR_ONLY ARGS statics
  LOADER_ARGS --blocks 3 --threads 192 --schedule-seed 3 MATCH "^576 threads arrived$")
