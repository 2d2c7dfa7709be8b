# Include this after Workers.cmake.

# CUDA on a GPU: what nvcc links into a module.
add_library(device-cuda STATIC cuda/device/attach.c)
target_link_libraries(device-cuda PRIVATE lf_settings)
set_target_properties(device-cuda PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")
add_dependencies(layoutfuzz device-cuda)

# CUDA on the CPU: the program that compiles a .cu file, and the runtime that the result needs.
find_library(LF_BOOST_CONTEXT libboost_context.a)
if(NOT SKBUILD) # a wheel should need no library of the machine that built it
  find_library(LF_BOOST_CONTEXT boost_context)
endif()
if(NOT LF_BOOST_CONTEXT)
  message(STATUS "Boost.Context is not installed (Debian: libboost-context-dev); no .cu SOURCEs")
  return()
endif()

lf_sources(cuda_compiler_sources cuda/compiler)
add_executable(cuda-compile ${cuda_compiler_sources})
target_link_libraries(cuda-compile PRIVATE lf_core)

lf_sources(cuda_runtime_sources cuda/runtime)
add_library(emulator-cuda SHARED ${cuda_runtime_sources})
target_link_libraries(emulator-cuda PRIVATE lf_settings Threads::Threads "${LF_BOOST_CONTEXT}")
include(CheckLibraryExists)
check_library_exists("${LF_BOOST_CONTEXT}" _ZN5boost7context6detail13jump_fcontextEPvS2_ ""
                     LF_BOOST_NAMES_ARE_CPP)
if(LF_BOOST_NAMES_ARE_CPP)
  target_compile_definitions(emulator-cuda PRIVATE BOOST_NAMES_ARE_CPP)
endif()
target_link_options(emulator-cuda PRIVATE LINKER:--exclude-libs=ALL LINKER:-z,now)

set_target_properties(cuda-compile emulator-cuda PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}"
                      LIBRARY_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")
add_dependencies(layoutfuzz cuda-compile emulator-cuda)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/layoutfuzz")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/cuda/include" "${PROJECT_BINARY_DIR}/share/layoutfuzz/cuda"
     SYMBOLIC)
