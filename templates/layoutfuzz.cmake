# In your CMakeLists.txt: include(layoutfuzz.cmake). `ctest` then fuzzes my_kernel.c for a few
# seconds, and fails on a finding that corpus/ does not hold.
# If layoutfuzz is not on the PATH, configure with -DLAYOUTFUZZ=/path/to/bin/layoutfuzz.
# For kernels that need your build's flags and libraries, and for plain libFuzzer and AFL++
# binaries, use find_package(layoutfuzz) and layoutfuzz_add_target() instead.
find_program(LAYOUTFUZZ layoutfuzz REQUIRED)
enable_testing()
add_test(
  NAME layoutfuzz
  COMMAND "${LAYOUTFUZZ}" fuzz my_kernel.c --time 3 --out "${CMAKE_CURRENT_BINARY_DIR}/layoutfuzz-out"
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
