# Finds clang, its runtimes and AFL++, and settles how code under test is compiled. The built-in
# targets and users' sources get the same flags, the latter through toolchain.h.

set(LF_COMMON_FLAGS -g -fPIC -fno-omit-frame-pointer -fno-optimize-sibling-calls)
# No vectorising, which would load gaps that the source does not; and a loop that never ends must
# not be assumed to. Pointer-overflow checks are slow, and flag harmless arithmetic on empty tensors.
set(LF_SANITIZER_FLAGS
    ${LF_COMMON_FLAGS} -O1 -fno-vectorize -fno-slp-vectorize -fno-finite-loops -gdwarf-4
    -fsanitize=address,undefined -fno-sanitize=vptr,function,pointer-overflow
    -fsanitize-recover=address -Wno-unused-command-line-argument)
set(LF_plain_FLAGS ${LF_COMMON_FLAGS} -O2)
set(LF_libfuzzer_FLAGS ${LF_SANITIZER_FLAGS} -fsanitize-coverage=inline-8bit-counters,trace-cmp)
set(LF_afl_FLAGS ${LF_SANITIZER_FLAGS} -fsanitize-coverage=trace-pc-guard,trace-cmp)

set(LF_BUILDS plain)
if(LF_ENGINES)
  find_program(LF_CLANG clang)
  find_program(LF_CLANGXX clang++)
  if(LF_CLANG)
    execute_process(COMMAND "${LF_CLANG}" -print-runtime-dir OUTPUT_VARIABLE runtimes
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  foreach(part asan asan_cxx fuzzer_no_main builtins)
    find_file(LF_RUNTIME_${part} NAMES libclang_rt.${part}-${CMAKE_SYSTEM_PROCESSOR}.a
              libclang_rt.${part}.a PATHS "${runtimes}" NO_DEFAULT_PATH)
  endforeach()
  find_file(LF_RUNTIME_afl afl-compiler-rt.o PATHS /usr/lib/afl /usr/local/lib/afl)

  if(LF_CLANG AND LF_RUNTIME_asan AND LF_RUNTIME_asan_cxx AND LF_RUNTIME_fuzzer_no_main
     AND LF_RUNTIME_builtins)
    list(APPEND LF_BUILDS libfuzzer)
    if(LF_RUNTIME_afl)
      list(APPEND LF_BUILDS afl)
    endif()
  endif()
  if(NOT afl IN_LIST LF_BUILDS AND NOT LF_ENGINES STREQUAL AUTO)
    message(FATAL_ERROR "The engines need the packages clang, libclang-rt-dev and afl++")
  endif()
endif()
message(STATUS "layoutfuzz workers: ${LF_BUILDS}")

foreach(build plain libfuzzer afl)
  list(JOIN LF_${build}_FLAGS " " LF_${build}_TEXT)
endforeach()
configure_file(cmake/toolchain.h.in generated/toolchain.h @ONLY)
