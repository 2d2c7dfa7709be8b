find_package(cmocka QUIET)
if(NOT cmocka_FOUND)
  message(FATAL_ERROR "The tests need cmocka (Debian: libcmocka-dev); or set -DLF_BUILD_TESTS=OFF")
endif()

function(lf_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} lf_settings lf_jansson ${CMOCKA_LIBRARIES})
  target_compile_definitions(${name} PRIVATE "LF_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
  # cmocka 2 deprecates names that cmocka 1 has no others for.
  target_compile_options(${name} PRIVATE -Wno-deprecated-declarations)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()


add_subdirectory(kernels)
foreach(test oracle/dtype oracle/judge oracle/layout oracle/signature oracle/values fuzz/case_file fuzz/decode
             fuzz/encode fuzz/registers fuzz/sandbox)
  string(REPLACE / _ name ${test})
  string(REPLACE / /test_ source ${test}.c)
  lf_add_test(${name} SOURCES ${source} LIBRARIES lf_core)
endforeach()

foreach(name triage shrink group schedule)
  lf_add_test(fuzz_${name} SOURCES fuzz/test_${name}.c fuzz/scripted.c LIBRARIES lf_core)
endforeach()
lf_add_test(fuzz_contracts SOURCES fuzz/test_contracts.c fuzz/contracts.c fuzz/scripted.c
            LIBRARIES lf_core)

if(CMAKE_CROSSCOMPILING) # an emulator does not run the programs that a program starts
  return()
endif()
add_test(NAME corpus COMMAND layoutfuzz replay --strict --corpus "${PROJECT_SOURCE_DIR}/corpus")
add_test(NAME corpus_without_sanitizers
         COMMAND layoutfuzz replay --strict --no-sanitizers --corpus "${PROJECT_SOURCE_DIR}/corpus")
