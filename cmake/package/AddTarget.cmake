# layoutfuzz_add_target(NAME SOURCES FILE... [CORPUS FOLDER] [TARGETS NAME...] [EXCLUDE_FROM_ALL]
#                       [NO_TEST])
# docs/install.md describes it.

# The contract of ClusterFuzzLite and OSS-Fuzz. Kept, as a later build may not have the variable.
set(LF_FUZZING_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING
    "An engine to link, in place of the installed ones; the compiler's flags then instrument")

# Has clang compile the target, whichever compiler the project has.
function(_layoutfuzz_instrument target engine)
  set(launcher "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile-with")
  set_target_properties(${target} PROPERTIES
                        C_COMPILER_LAUNCHER "${launcher};${LF_CLANG}"
                        CXX_COMPILER_LAUNCHER "${launcher};${LF_CLANGXX}"
                        INTERPROCEDURAL_OPTIMIZATION OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(${target} PRIVATE ${LF_${engine}_FLAGS} -Wno-unknown-warning-option)
endfunction()

# Gives `target` what the user gives `model`, now or later.
function(_layoutfuzz_follow target model)
  foreach(property ${ARGN})
    set_property(TARGET ${target} APPEND PROPERTY ${property}
                 "$<TARGET_GENEX_EVAL:${model},$<TARGET_PROPERTY:${model},${property}>>")
  endforeach()
endfunction()

# `setting` is for EmbedCases.cmake, and the other arguments are the files that it will read.
function(_layoutfuzz_embed output setting)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedCases.cmake")
  string(MD5 listing "${ARGN}") # changes the command when a file is removed
  add_custom_command(
    OUTPUT "${output}" DEPENDS "${script}" ${ARGN} VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-D${setting}" "-DOUTPUT=${output}" -DLISTING=${listing}
            -P "${script}")
endfunction()

function(_layoutfuzz_add_binary binary name engine objects)
  add_executable(${binary} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${objects}>
                 $<TARGET_OBJECTS:${name}-cases> ${ARGN})
  add_dependencies(${name}-fuzzers ${binary})
  _layoutfuzz_follow(${binary} ${name} LINK_LIBRARIES LINK_DIRECTORIES)
  target_link_libraries(${binary} PRIVATE layoutfuzz::standalone)
  if(LF_FUZZING_ENGINE)
    separate_arguments(words UNIX_COMMAND "${LF_FUZZING_ENGINE}")
    target_link_libraries(${binary} PRIVATE ${words})
    set_target_properties(${binary} PROPERTIES LINKER_LANGUAGE CXX)
    return()
  endif()
  set(runtimes "${LF_RUNTIME_fuzzer}")
  if(engine STREQUAL afl)
    set(runtimes "${LF_RUNTIME_afl_driver}" "${LF_RUNTIME_afl}")
  endif()
  # By hand, so that gcc can link it too. ASan looks for libstdc++ when it starts.
  target_link_options(${binary} PRIVATE -fno-sanitize=all LINKER:--whole-archive ${runtimes}
                      "${LF_RUNTIME_asan}" "${LF_RUNTIME_asan_cxx}" LINKER:--no-whole-archive
                      LINKER:--no-as-needed)
  target_link_libraries(${binary} PRIVATE stdc++ rt)
endfunction()

function(_layoutfuzz_add_binaries name engine objects)
  if(NOT ARGN)
    _layoutfuzz_add_binary(${name}-${engine} ${name} ${engine} ${objects})
  endif()
  foreach(target IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${target}" stem)
    set(binary ${name}-${stem}-${engine})
    set(choice "${CMAKE_CURRENT_BINARY_DIR}/${name}-embedded/${stem}-${engine}.${embedded_suffix}")
    _layoutfuzz_embed("${choice}" "NAME=${target}")
    _layoutfuzz_add_binary(${binary} ${name} ${engine} ${objects} "${choice}")
  endforeach()
endfunction()

function(_layoutfuzz_add_replay name corpus cases)
  list(TRANSFORM ARGN PREPEND "--target=" OUTPUT_VARIABLE selection)
  # `replay` takes an empty corpus for a mistake, but a new project has no cases yet.
  set(command list)
  if(cases)
    set(command replay --corpus "${corpus}")
  endif()
  add_test(NAME ${name}-replay
           COMMAND layoutfuzz::layoutfuzz ${command} $<TARGET_FILE:${name}> ${selection})
endfunction()

function(layoutfuzz_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL;NO_TEST" CORPUS "SOURCES;TARGETS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: layoutfuzz_add_target(NAME SOURCES FILE... [CORPUS FOLDER] "
                        "[TARGETS NAME...] [EXCLUDE_FROM_ALL] [NO_TEST])")
  endif()
  if(NOT DEFINED arg_CORPUS)
    set(arg_CORPUS corpus)
  endif()
  get_filename_component(corpus "${arg_CORPUS}" ABSOLUTE)
  file(GLOB_RECURSE cases CONFIGURE_DEPENDS "${corpus}/*.json")
  set(excluded)
  set(by_default ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(excluded EXCLUDE_FROM_ALL)
    set(by_default)
  endif()

  if(LF_FUZZING_ENGINE)
    if(NOT CMAKE_CXX_COMPILER_LOADED)
      message(FATAL_ERROR "LIB_FUZZING_ENGINE must be linked as C++: add CXX to project()")
    endif()
    add_library(${name} OBJECT ${excluded} ${arg_SOURCES})
    # Vectorising would load gaps that the source does not.
    target_compile_options(${name} PRIVATE -fno-vectorize -fno-slp-vectorize -fno-finite-loops
                           -fno-optimize-sibling-calls -fsanitize-recover=address)
    set(engines fuzzer)
  else()
    add_library(${name} MODULE ${excluded} ${arg_SOURCES})
    # Symbolic, or a kernel named `step` or `y1` would be bound to libc's.
    target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
    set_target_properties(${name} PROPERTIES PREFIX "")
    if(NOT arg_NO_TEST)
      _layoutfuzz_add_replay(${name} "${corpus}" "${cases}" ${arg_TARGETS})
    endif()
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Toolchain.cmake")
    get_target_property(workers layoutfuzz::layoutfuzz LF_BUILDS)
    set(engines)
    foreach(engine IN LISTS LF_FOUND_ENGINES)
      if(engine IN_LIST workers)
        list(APPEND engines ${engine})
      endif()
    endforeach()
  endif()
  target_link_libraries(${name} PRIVATE layoutfuzz::headers m)
  if(TARGET layoutfuzz AND NOT LF_FUZZING_ENGINE AND NOT arg_NO_TEST)
    add_dependencies(${name} layoutfuzz) # from FetchContent, so that the test has its program
  endif()
  set(where "here and where layoutfuzz is built")
  if(NOT engines)
    message(STATUS "${name} gets no fuzz binaries: they need clang and libclang-rt-dev, ${where}")
    return()
  elseif(engines STREQUAL libfuzzer)
    message(STATUS "${name} gets no AFL++ binary: it needs the package afl++, ${where}")
  endif()

  set(embedded_suffix c)
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(embedded_suffix cpp)
  endif()
  set(embedded "${CMAKE_CURRENT_BINARY_DIR}/${name}-embedded/cases.${embedded_suffix}")
  _layoutfuzz_embed("${embedded}" "CORPUS=${corpus}" ${cases})
  add_library(${name}-cases OBJECT EXCLUDE_FROM_ALL "${embedded}")
  add_custom_target(${name}-fuzzers ${by_default})
  foreach(engine IN LISTS engines)
    set(objects ${name})
    if(engine STREQUAL libfuzzer)
      _layoutfuzz_instrument(${name} libfuzzer)
      target_link_libraries(${name} PRIVATE "${LF_RUNTIME_builtins}")
    elseif(engine STREQUAL afl)
      set(objects ${name}-afl-objects)
      add_library(${objects} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
      _layoutfuzz_follow(${objects} ${name} INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS
                         COMPILE_FEATURES LINK_LIBRARIES)
      _layoutfuzz_instrument(${objects} afl)
      target_compile_options(${objects} PRIVATE -fno-sanitize-coverage=inline-8bit-counters)
    endif()
    _layoutfuzz_add_binaries(${name} ${engine} ${objects} ${arg_TARGETS})
  endforeach()
endfunction()
