# How a target of code under test is compiled and linked. A `build` is libfuzzer, afl or plain.
# The callers have included Toolchain.cmake.

# Gives `target` what the user gives `model`, now or later.
function(_layoutfuzz_follow target model)
  foreach(property ${ARGN})
    set_property(TARGET ${target} APPEND PROPERTY ${property}
                 "$<TARGET_GENEX_EVAL:${model},$<TARGET_PROPERTY:${model},${property}>>")
  endforeach()
endfunction()

# Without its own OpenMP, clang has no omp.h, and it cannot read an attribute in gcc's.
function(_layoutfuzz_borrow_omp_header target)
  set(folder "${CMAKE_BINARY_DIR}/layoutfuzz-copies/include")
  set(compiler "${CMAKE_C_COMPILER}")
  if(NOT compiler)
    set(compiler "${CMAKE_CXX_COMPILER}")
  endif()
  execute_process(COMMAND "${compiler}" -print-file-name=include/omp.h OUTPUT_VARIABLE header
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${header}")
    file(CONFIGURE OUTPUT "${folder}/omp.h" CONTENT
         "#define __malloc__(...) __malloc__\n#include \"@header@\"\n#undef __malloc__\n" @ONLY)
    target_include_directories(${target} SYSTEM PRIVATE "${folder}")
  endif()
endfunction()

# Unless the build is plain, clang compiles the target, whichever compiler the project has.
function(_layoutfuzz_compile_for target build)
  set(launcher "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile-with")
  set(flags -fno-sanitize=all ${LF_${build}_FLAGS})
  set(openmp threads)
  if(build STREQUAL "plain")
    set(LF_CLANG none)
    set(LF_CLANGXX none)
    set(flags ${LF_COMMON_FLAGS})
  elseif(NOT LF_RUNTIME_omp)
    set(openmp serial)
    _layoutfuzz_borrow_omp_header(${target})
  endif()
  set_target_properties(${target} PROPERTIES
                        C_COMPILER_LAUNCHER "${launcher};${LF_CLANG};${openmp}"
                        CXX_COMPILER_LAUNCHER "${launcher};${LF_CLANGXX};${openmp}"
                        INTERPROCEDURAL_OPTIMIZATION OFF CXX_SCAN_FOR_MODULES OFF)
  # As one option, or CMake would drop a flag that the project has given earlier.
  list(JOIN flags " " flags)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${flags}>")
endfunction()

function(_layoutfuzz_link_for target build)
  set(settings clang none)
  if(build STREQUAL "plain")
    set(settings own none)
  elseif(LF_RUNTIME_omp)
    set(settings clang "${LF_RUNTIME_omp}")
  endif()
  set(launcher "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link-with" ${settings})
  set_target_properties(${target} PROPERTIES C_LINKER_LAUNCHER "${launcher}"
                        CXX_LINKER_LAUNCHER "${launcher}")
endfunction()

# If `model`, which `target` is or copies, uses OpenMP and clang's runtime is not there to be linked,
# links the project's own. A flag in the model's directory would not reach the linker by itself.
function(_layoutfuzz_settle_openmp target model build)
  if(LF_RUNTIME_omp AND NOT build STREQUAL "plain")
    return()
  endif()
  get_target_property(directory ${model} BINARY_DIR)
  get_directory_property(c_flags DIRECTORY "${directory}" DEFINITION CMAKE_C_FLAGS)
  get_directory_property(cxx_flags DIRECTORY "${directory}" DEFINITION CMAKE_CXX_FLAGS)
  set(settings "${c_flags} ${cxx_flags}")
  foreach(property LINK_LIBRARIES COMPILE_OPTIONS COMPILE_FLAGS INTERFACE_LINK_LIBRARIES
                   INTERFACE_COMPILE_OPTIONS)
    _layoutfuzz_get(value ${model} ${property})
    string(APPEND settings " ${value}")
  endforeach()
  if(settings MATCHES "-fopenmp([^-]|$)")
    set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS -fopenmp)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_OPTIONS -fopenmp)
  endif()
  if(settings MATCHES "OpenMP::|-fopenmp([^-]|$)" AND build STREQUAL "libfuzzer")
    message(WARNING "${model} is fuzzed on one thread and without _OPENMP, so faults in how it "
                    "divides its work are missed. Install clang's OpenMP (Debian: libomp-dev).")
  endif()
endfunction()
