set(images gridtest-kernel-images tensors-images flatten-images)
foreach(topic files generated running)
  gridtest_command_test(cases-${topic} FILE test_${topic}.py DEPENDS ${images})
endforeach()
