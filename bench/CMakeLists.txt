# The programs of bench/run, which builds them as the target `bench`.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")

# An executable with another's sources and libraries, and one more file that wraps some functions.
function(lf_add_wrapped name original source)
  foreach(property SOURCES LINK_LIBRARIES)
    get_target_property(${property} ${original} ${property})
  endforeach()
  list(TRANSFORM SOURCES PREPEND "${PROJECT_SOURCE_DIR}/" REGEX "^[^/]")
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  add_executable(${name} EXCLUDE_FROM_ALL ${SOURCES} ${source})
  target_link_libraries(${name} PRIVATE ${LINK_LIBRARIES})
  target_link_options(${name} PRIVATE $<TARGET_PROPERTY:${original},LINK_OPTIONS> ${ARGN})
endfunction()

lf_add_wrapped(first-failure layoutfuzz power/first_failure.c
               program_prepare supervise findings_investigate)
lf_add_wrapped(baseline-worker worker-libfuzzer power/baseline_layouts.c decode_next)
set_target_properties(baseline-worker PROPERTIES ENABLE_EXPORTS ON)

# The kernel gets the very flags that layoutfuzz gives a SOURCE.
add_executable(bare-softmax EXCLUDE_FROM_ALL softmax/bare.c softmax/softmax.c)
target_compile_options(bare-softmax PRIVATE ${LF_plain_FLAGS})
target_link_libraries(bare-softmax PRIVATE lf_settings)

set(softmax "${CMAKE_CURRENT_SOURCE_DIR}/softmax")
set(harness "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/minimal-harness")
add_custom_command(
  OUTPUT "${harness}" VERBATIM
  DEPENDS softmax/minimal_harness.c softmax/softmax.c softmax/softmax.h
  COMMAND "${LF_CLANG}" ${LF_libfuzzer_FLAGS} -c "${softmax}/softmax.c" -o kernel.o
  COMMAND "${LF_CLANG}" -O2 -c "${softmax}/minimal_harness.c" -o harness.o
  COMMAND "${LF_CLANG}" -fsanitize=fuzzer,address,undefined -no-pie kernel.o harness.o -o "${harness}")

add_custom_target(bench DEPENDS "${harness}")
add_dependencies(bench layoutfuzz first-failure baseline-worker bare-softmax)
