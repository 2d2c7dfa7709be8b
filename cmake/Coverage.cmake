# What `layoutfuzz corpus` measures with: the built-in targets with llvm-cov's counters, and the
# module that counts edges. Include it after Workers.cmake.
include_guard(GLOBAL)
if(NOT libfuzzer IN_LIST LF_BUILDS)
  return()
endif()

lf_add_builtin_module(coverage "${LF_CLANG}" "${LF_coverage_FLAGS}")

add_library(edge-counter MODULE fuzz/corpus/edge_counter.c)
target_link_libraries(edge-counter PRIVATE lf_settings)
set_target_properties(edge-counter PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")
add_dependencies(layoutfuzz edge-counter)
