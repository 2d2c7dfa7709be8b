# Settles which workers are built. The built-in targets and users' sources get the same flags, the
# latter through toolchain.h.
include(cmake/package/Toolchain.cmake)

set(LF_BUILDS plain)
if(LF_ENGINES)
  list(APPEND LF_BUILDS ${LF_FOUND_ENGINES})
  if(NOT afl IN_LIST LF_BUILDS AND NOT LF_ENGINES STREQUAL AUTO)
    message(FATAL_ERROR "The engines need the packages clang, libclang-rt-dev and afl++")
  endif()
endif()
message(STATUS "layoutfuzz workers: ${LF_BUILDS}")

# Relocation lets the counters live in their file, where they outlive a crash.
set(LF_coverage_FLAGS -fPIC -O0 -fprofile-instr-generate -fcoverage-mapping
    -mllvm -runtime-counter-relocation -fsanitize-coverage=trace-pc-guard,no-prune
    -fno-sanitize-link-runtime -Wno-unused-command-line-argument)
foreach(build plain libfuzzer coverage)
  list(JOIN LF_${build}_FLAGS " " LF_${build}_TEXT)
endforeach()
if(LF_CLANG)
  execute_process(COMMAND "${LF_CLANG}" -dumpversion OUTPUT_VARIABLE LF_CLANG_VERSION
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(LF_CLANG AND NOT SKBUILD) # a wheel is for other machines
  set(LF_preferred_CLANG "${LF_CLANG}")
endif()
configure_file(cmake/toolchain.h.in generated/toolchain.h @ONLY)
