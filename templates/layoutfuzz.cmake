# In your top CMakeLists.txt: include(layoutfuzz.cmake). `ctest` then fuzzes my_kernel.c for a few
# seconds, and fails on a finding that corpus/ does not hold.
# If layoutfuzz is not on the PATH, configure with -DLAYOUTFUZZ=/path/to/bin/layoutfuzz.
enable_testing()
find_program(LAYOUTFUZZ layoutfuzz REQUIRED)
get_filename_component(layoutfuzz_bin "${LAYOUTFUZZ}" DIRECTORY)
find_package(layoutfuzz QUIET HINTS "${layoutfuzz_bin}/..")

if(layoutfuzz_FOUND)
  enable_language(C)
  # Adds the tests my_kernel-fuzz and my_kernel-replay. Name your library below, and call it in
  # my_kernel.c: the tests then run an instrumented copy of it.
  layoutfuzz_add_target(my_kernel
    SOURCES "${CMAKE_CURRENT_LIST_DIR}/my_kernel.c"
    # LIBRARIES my_library
    # OPTIONS --refusal "Assertion .* failed"
    CORPUS "${CMAKE_CURRENT_LIST_DIR}/corpus"
    FUZZ_TIME 3)
else()
  message(STATUS "${LAYOUTFUZZ} has no CMake package, so my_kernel.c is fuzzed without your libraries")
  add_test(
    NAME layoutfuzz
    COMMAND "${LAYOUTFUZZ}" fuzz my_kernel.c --time 3 --out "${CMAKE_CURRENT_BINARY_DIR}/layoutfuzz-out"
    WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
endif()
