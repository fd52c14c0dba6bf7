gridtest_device_images(loader-hello SOURCES hello.cpp)
gridtest_device_images(loader-actions SOURCES actions.cpp)
gridtest_device_images(loader-suite SOURCES suite.cpp)
gridtest_device_images(loader-scripted SOURCES scripted.cpp ARCHITECTURES "sm_75;gfx942")

gridtest_command_test(commands-plans FILE test_plans.py
                      DEPENDS loader-hello-images loader-suite-images loader-scripted-images)
foreach(subject bad_input builds devices files supervision run)
  gridtest_command_test(commands-${subject} FILE test_${subject}.py
                        DEPENDS loader-hello-images loader-actions-images loader-suite-images)
endforeach()

gridtest_command_test(commands-toolkit_search FILE test_toolkit_search.py)
if(GRIDTEST_CUDA_TOOLKIT)
  gridtest_command_test(commands-ptxas FILE test_ptxas.py
                        DEPENDS gridtest-tests-nvptx64-nvidia-cuda loader-suite-images)
  set_tests_properties(commands-ptxas PROPERTIES COST 100 TIMEOUT 3600) # It starts first.
endif()
