# Instructions that only some processors have: matrix products, asynchronous copies, narrow floats.
include(amd.cmake OPTIONAL)
include(ptx.cmake OPTIONAL)
