# The harness for plain libFuzzer and AFL++ binaries, the targets that a project gets through
# FetchContent, and such binaries of the built-in targets.
include(cmake/package/AddTarget.cmake)
if(LF_FUZZING_ENGINE) # the project's flags then instrument, and must do so for kernels only
  target_compile_options(lf_settings INTERFACE -fno-sanitize=all)
endif()

lf_sources(standalone_sources fuzz/standalone)
add_library(lf_standalone_objects OBJECT ${standalone_sources} fuzz/engine/features.c
            fuzz/engine/libfuzzer_hooks.c)
add_library(lf_sanitizer_hooks OBJECT fuzz/worker/sanitizer_hooks.c)
target_link_libraries(lf_standalone_objects PRIVATE lf_core)
target_link_libraries(lf_sanitizer_hooks PRIVATE lf_core)

# A static Jansson goes in too, and the binaries then need no library of ours.
set(prelinked $<TARGET_FILE:lf_core>)
set(LF_STANDALONE_LIBRARIES -lm -ldl -pthread)
if(NOT JANSSON_INCLUDE_DIR OR NOT JANSSON_LIBRARY)
  list(APPEND prelinked $<TARGET_FILE:jansson>)
elseif(JANSSON_LIBRARY MATCHES "\\.a$")
  list(APPEND prelinked "${JANSSON_LIBRARY}")
else()
  list(PREPEND LF_STANDALONE_LIBRARIES "${JANSSON_LIBRARY}")
endif()
# Not PIE: under wide address randomisation that can land in the range of older ASan's heap.
list(APPEND LF_STANDALONE_LIBRARIES -no-pie)

set(LF_STANDALONE_FILES "${LF_LIBRARY_DIR}/standalone.o" "${LF_LIBRARY_DIR}/standalone.ld")
set(objects $<TARGET_OBJECTS:lf_standalone_objects>)
set(binutils) # else those on the PATH, as CMake may have chosen LLVM's
if(CMAKE_CROSSCOMPILING)
  set(binutils "LD=${CMAKE_LINKER}" "NM=${CMAKE_NM}" "OBJCOPY=${CMAKE_OBJCOPY}")
endif()
add_custom_command(
  OUTPUT ${LF_STANDALONE_FILES} VERBATIM COMMAND_EXPAND_LISTS
  DEPENDS cmake/prelink lf_core lf_standalone_objects lf_sanitizer_hooks ${prelinked} "${objects}"
          $<TARGET_OBJECTS:lf_sanitizer_hooks>
  COMMAND "${CMAKE_COMMAND}" -E env ${binutils} "${PROJECT_SOURCE_DIR}/cmake/prelink" "${LF_LIBRARY_DIR}"
          $<TARGET_OBJECTS:lf_sanitizer_hooks> "${objects}" ${prelinked})
add_custom_target(lf_prelink ALL DEPENDS ${LF_STANDALONE_FILES})
if(LF_INSTALL AND NOT SKBUILD) # so that whatever has built the program can install it
  add_dependencies(layoutfuzz lf_prelink)
endif()

# The same names as in layoutfuzzConfig.cmake.in.
add_library(lf_headers INTERFACE)
target_include_directories(lf_headers SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/include")
set_target_properties(lf_headers lf_reference PROPERTIES LAYOUTFUZZ_INSTRUMENT OFF)
add_library(lf_standalone INTERFACE)
target_link_libraries(lf_standalone INTERFACE lf_headers ${LF_STANDALONE_FILES}
                      ${LF_STANDALONE_LIBRARIES})
add_dependencies(lf_standalone lf_prelink)
set_target_properties(layoutfuzz PROPERTIES LF_BUILDS "${LF_BUILDS}")
add_executable(layoutfuzz::layoutfuzz ALIAS layoutfuzz)
add_library(layoutfuzz::headers ALIAS lf_headers)
add_library(layoutfuzz::standalone ALIAS lf_standalone)

# `cmake --build build --target builtin-fuzzers` leaves them in build/fuzzers/.
if(PROJECT_IS_TOP_LEVEL)
  if(LF_FUZZING_ENGINE)
    enable_language(CXX)
  endif()
  set(builtin_names)
  foreach(source IN LISTS driver_sources)
    file(READ "${source}" text)
    string(REGEX MATCHALL "\nBUILTIN_TARGET\\([ \n]*[a-z0-9_]+" uses "${text}")
    list(TRANSFORM uses REPLACE ".*[( \n]" "")
    list(APPEND builtin_names ${uses})
  endforeach()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzzers")
  layoutfuzz_add_target(builtin SOURCES ${kernel_sources} ${driver_sources} TARGETS ${builtin_names}
                        EXCLUDE_FROM_ALL NO_TEST)
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  target_include_directories(builtin PRIVATE .)
  target_link_libraries(builtin PRIVATE "$<LINK_ONLY:lf_reference>")
  # The linters should see these sources once, and with the project's own flags.
  foreach(target builtin builtin-afl-objects)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
  endforeach()
endif()
