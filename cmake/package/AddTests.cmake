# The CTest tests of a module.

set(LAYOUTFUZZ_FUZZ_TIME 10 CACHE STRING "Seconds for a fuzz test that names no budget of its own")

function(_layoutfuzz_check_testing name)
  if(NOT CMAKE_TESTING_ENABLED)
    message(WARNING "ctest will not find the tests of ${name}: call enable_testing() in the top "
                    "CMakeLists.txt, or give layoutfuzz_add_target() NO_TEST.")
  endif()
endfunction()

# Reads the `arg_` variables of layoutfuzz_add_target(). The options are joined as text, since
# list() would split a regular expression that holds a semicolon.
function(_layoutfuzz_add_tests name corpus)
  set(runner "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run-test")
  list(TRANSFORM arg_TARGETS PREPEND "--target=" OUTPUT_VARIABLE selection)
  set(shared $<TARGET_FILE:layoutfuzz::layoutfuzz> $<TARGET_FILE:${name}> "${corpus}"
             "${CMAKE_CURRENT_BINARY_DIR}/${name}-out" ${selection})
  add_test(NAME ${name}-replay COMMAND "${runner}" replay ${shared} ${arg_OPTIONS})
  set_tests_properties(${name}-replay PROPERTIES LABELS "layoutfuzz;layoutfuzz-replay")
  if(DEFINED arg_LIBRARIES)
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                             CALL _layoutfuzz_check_testing ${name})")
  endif()
  # A call with none of these keywords may be older than the fuzz test, and must stay green.
  set(asked "${arg_LIBRARIES}${arg_FUZZ_TIME}${arg_FUZZ_CASES}${arg_FUZZ_OPTIONS}")
  if(arg_NO_FUZZ_TEST OR asked STREQUAL "")
    return()
  endif()

  set(budget)
  if(DEFINED arg_FUZZ_CASES)
    set(budget --cases ${arg_FUZZ_CASES})
  elseif(NOT DEFINED arg_FUZZ_TIME)
    set(budget --time ${LAYOUTFUZZ_FUZZ_TIME})
  endif()
  if(DEFINED arg_FUZZ_TIME)
    list(APPEND budget --time ${arg_FUZZ_TIME})
  endif()
  set(command "${runner};fuzz;${shared};${arg_OPTIONS};--lf-fuzz;${budget};${arg_FUZZ_OPTIONS}")
  add_test(NAME ${name}-fuzz COMMAND ${command})
  set_tests_properties(${name}-fuzz PROPERTIES LABELS "layoutfuzz;layoutfuzz-fuzz")
endfunction()
