# How code under test is compiled, and with what. Sets LF_<build>_FLAGS, and LF_FOUND_ENGINES to the
# engines that can be built here. layoutfuzz's own build and layoutfuzz_add_target() both read this.

set(LF_COMMON_FLAGS -g -fPIC -fno-omit-frame-pointer -fno-optimize-sibling-calls)
# No vectorising, which would load gaps that the source does not; and a loop that never ends must
# not be assumed to. Pointer-overflow checks are slow, and flag harmless arithmetic on empty tensors.
set(LF_SANITIZER_FLAGS
    ${LF_COMMON_FLAGS} -O1 -fno-plt -fno-vectorize -fno-slp-vectorize -fno-finite-loops -gdwarf-4
    -fsanitize=address,undefined -fno-sanitize=vptr,function,pointer-overflow
    -fsanitize-recover=address -Wno-unused-command-line-argument)
set(LF_plain_FLAGS ${LF_COMMON_FLAGS} -O2)
set(LF_libfuzzer_FLAGS ${LF_SANITIZER_FLAGS} -fsanitize-coverage=inline-8bit-counters,trace-cmp)
set(LF_afl_FLAGS ${LF_SANITIZER_FLAGS} -fsanitize-coverage=trace-pc-guard,trace-cmp)

# The project's own compiler if that is clang, and else the one on the PATH.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  set(LF_CLANG "${CMAKE_C_COMPILER}" CACHE FILEPATH "The clang that compiles the code under test")
endif()
set(clang_names clang)
foreach(major RANGE 14 40)
  list(INSERT clang_names 1 clang-${major})
endforeach()
find_program(LF_CLANG NAMES ${clang_names})

set(builtins "")
if(LF_CLANG)
  string(REGEX REPLACE "clang([^/]*)$" "clang++\\1" beside_clang "${LF_CLANG}")
  find_program(LF_CLANGXX NAMES "${beside_clang}" clang++)
  # Where the runtimes lie, and whether their names hold the architecture, differs between builds
  # of clang. -print-runtime-dir may name a folder that is not there.
  execute_process(COMMAND "${LF_CLANG}" --rtlib=compiler-rt -print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND "${LF_CLANG}" -print-resource-dir OUTPUT_VARIABLE resources
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  # Code that clang compiles with -fopenmp calls this runtime, and not gcc's.
  find_library(LF_RUNTIME_omp omp HINTS "${resources}/../.." NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
endif()
set(LF_FOUND_ENGINES libfuzzer afl)
foreach(part asan asan_cxx fuzzer fuzzer_no_main builtins)
  string(REGEX REPLACE "builtins([^/]*)$" "${part}\\1" LF_RUNTIME_${part} "${builtins}")
  if(NOT EXISTS "${LF_RUNTIME_${part}}")
    set(LF_RUNTIME_${part} "")
    set(LF_FOUND_ENGINES)
  endif()
endforeach()
find_file(LF_RUNTIME_afl afl-compiler-rt.o PATHS /usr/lib/afl /usr/local/lib/afl)
find_file(LF_RUNTIME_afl_driver libAFLDriver.a PATHS /usr/lib/afl /usr/local/lib/afl)
if(NOT LF_RUNTIME_afl OR NOT LF_RUNTIME_afl_driver)
  list(REMOVE_ITEM LF_FOUND_ENGINES afl)
endif()
