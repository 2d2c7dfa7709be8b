cmake_minimum_required(VERSION 3.21)
# Before project(), whose search for a compiler would fail first, and less clearly.
if(NOT CMAKE_HOST_SYSTEM_NAME STREQUAL Linux OR (CMAKE_SYSTEM_NAME AND NOT CMAKE_SYSTEM_NAME STREQUAL Linux))
  message(FATAL_ERROR "layoutfuzz runs on Linux only; on macOS or Windows, use a Linux container or WSL 2.")
endif()
project(layoutfuzz VERSION 0.1.0 LANGUAGES C)

option(LF_WARNINGS_AS_ERRORS "Treat warnings as errors" OFF)
option(LF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LF_INSTALL "Add the install rules and the Debian package" ${PROJECT_IS_TOP_LEVEL})
set(LF_ENGINES AUTO CACHE STRING "Build the libFuzzer and AFL++ workers: ON, OFF, or AUTO if found")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A worker exports the public header's functions only, so ours cannot displace a kernel's.
set(CMAKE_C_VISIBILITY_PRESET hidden)

include(cmake/Assets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Engines.cmake)

# In C an enum constant is an int, and ours name plain numbers, so to mix one with a real is no slip.
set(LF_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                -Wmissing-prototypes -Wno-enum-float-conversion)
if(LF_WARNINGS_AS_ERRORS)
  list(APPEND LF_WARNINGS -Werror)
endif()

add_library(lf_settings INTERFACE)
target_compile_options(lf_settings INTERFACE ${LF_WARNINGS})
target_compile_definitions(lf_settings INTERFACE _GNU_SOURCE)
target_include_directories(lf_settings INTERFACE . include "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(lf_settings INTERFACE lf_dlpack m)

# The .c files of some folders.
function(lf_sources result)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/")
  list(TRANSFORM ARGN APPEND "/*.c")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

lf_sources(kernel_sources kernels)
lf_sources(reference_sources oracle/reference)
lf_sources(driver_sources fuzz/targets)
lf_sources(core_sources support oracle/tensor oracle/signature oracle/model oracle/memory
           oracle/judge oracle/judge/recheck fuzz/case fuzz/generate fuzz/source fuzz/worker
           fuzz/triage fuzz/explain fuzz/report fuzz/engine fuzz/corpus fuzz/campaign)
lf_sources(cli_sources fuzz/cli)
# These go into particular workers only.
list(FILTER core_sources EXCLUDE REGEX
     "/(worker_main|unguided|guided|features|comparisons|suggestions|libfuzzer|libfuzzer_hooks|afl|sanitizer_hooks|edge_counter)\\.c$")

add_library(lf_kernels STATIC ${kernel_sources})
add_library(lf_reference STATIC ${reference_sources})
add_library(lf_core STATIC ${core_sources})
lf_embed(lf_core fuzz/report/assets)
target_link_libraries(lf_kernels PUBLIC lf_settings)
target_link_libraries(lf_reference PUBLIC lf_settings)
target_link_libraries(lf_core PUBLIC lf_settings lf_jansson lf_xxhash Threads::Threads ${CMAKE_DL_LIBS})

add_executable(layoutfuzz ${cli_sources})
target_link_libraries(layoutfuzz PRIVATE lf_core)
set_target_properties(layoutfuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Workers.cmake)
include(cmake/Coverage.cmake)
include(cmake/Cuda.cmake)
include(cmake/Standalone.cmake)
include(cmake/Python.cmake)

# The program finds its files relative to itself, so the build tree is laid out like a prefix.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/share/layoutfuzz")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/layoutfuzz.h"
     "${PROJECT_BINARY_DIR}/include/layoutfuzz.h" SYMBOLIC)
if(IS_SYMLINK "${PROJECT_BINARY_DIR}/include/dlpack") # an older build's link to the system's folder
  file(REMOVE "${PROJECT_BINARY_DIR}/include/dlpack")
endif()
configure_file(cmake/dlpack.h include/dlpack/dlpack.h COPYONLY)
configure_file("${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h" include/dlpack/layoutfuzz_copy.h COPYONLY)
foreach(folder corpus templates)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}"
       "${PROJECT_BINARY_DIR}/share/layoutfuzz/${folder}" SYMBOLIC)
endforeach()

if(LF_INSTALL)
  include(cmake/Install.cmake)
endif()

if(LF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL AND afl IN_LIST LF_BUILDS)
  add_subdirectory(bench)
endif()
