# For each build: a worker, and the built-in targets as a module for it to load. Only the module is
# instrumented; every worker links the same core.
set(LF_LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib/layoutfuzz")
set(builtin_sources ${kernel_sources} ${reference_sources} ${driver_sources})

# By custom commands, since the module may need another compiler than the project's.
function(lf_add_builtin_module build compiler module_flags)
  set(objects)
  foreach(source ${builtin_sources})
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}" "${source}")
    string(MAKE_C_IDENTIFIER "${name}" stem)
    set(object "${PROJECT_BINARY_DIR}/builtin/${build}-${stem}.o")
    set(flags ${module_flags})
    if(source IN_LIST reference_sources) # part of the oracle, not of the code under test
      set(flags ${LF_plain_FLAGS})
    endif()
    add_custom_command(
      OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" VERBATIM
      COMMENT "Building ${name} for ${build}"
      COMMAND "${compiler}" -std=c11 ${flags} ${LF_WARNINGS} "-I${PROJECT_SOURCE_DIR}"
              "-I${PROJECT_BINARY_DIR}/include" "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/="
              -MD -MF "${object}.d" -c "${source}" -o "${object}")
    list(APPEND objects "${object}")
  endforeach()
  set(module "${LF_LIBRARY_DIR}/builtin-${build}.so")
  add_custom_command(
    OUTPUT "${module}" DEPENDS ${objects} VERBATIM
    COMMAND "${compiler}" ${module_flags} -shared -Wl,-Bsymbolic ${objects} -lm -o "${module}")
  add_custom_target(builtin-${build} ALL DEPENDS "${module}")
  add_dependencies(layoutfuzz builtin-${build})
endfunction()

file(MAKE_DIRECTORY "${LF_LIBRARY_DIR}" "${PROJECT_BINARY_DIR}/builtin")
foreach(build ${LF_BUILDS})
  add_executable(worker-${build} fuzz/engine/worker_main.c)
  target_link_libraries(worker-${build} PRIVATE lf_core)
  set_target_properties(worker-${build} PROPERTIES ENABLE_EXPORTS ON
                        RUNTIME_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")
  add_dependencies(layoutfuzz worker-${build})
  if(build STREQUAL plain)
    target_sources(worker-plain PRIVATE fuzz/engine/unguided.c)
    lf_add_builtin_module(plain "${CMAKE_C_COMPILER}" "${LF_plain_FLAGS}")
    continue()
  endif()

  target_sources(worker-${build} PRIVATE fuzz/engine/${build}.c fuzz/engine/guided.c
                 fuzz/engine/features.c fuzz/engine/comparisons.c fuzz/engine/suggestions.c
                 fuzz/worker/sanitizer_hooks.c)
  # The runtimes are linked by hand and after our objects, so that where both define a hook, ours
  # wins: see sanitizer_hooks.c and comparisons.h. ASan looks for libstdc++ when it starts.
  set(engine "${LF_RUNTIME_afl}")
  if(build STREQUAL libfuzzer)
    set(engine "${LF_RUNTIME_fuzzer_no_main}")
    target_sources(worker-libfuzzer PRIVATE fuzz/engine/libfuzzer_hooks.c)
  endif()
  # Not PIE: under wide address randomisation that can land in the range of older ASan's heap.
  target_link_options(worker-${build} PRIVATE -no-pie LINKER:--allow-multiple-definition
                      LINKER:--undefined=sandbox_start)
  target_link_libraries(worker-${build} PRIVATE -Wl,--whole-archive "${engine}" "${LF_RUNTIME_asan}"
                        "${LF_RUNTIME_asan_cxx}" -Wl,--no-whole-archive -Wl,--no-as-needed stdc++ rt)
  # The AFL++ worker reads libFuzzer's in-line counters too.
  lf_add_builtin_module(${build} "${LF_CLANG}" "${LF_libfuzzer_FLAGS}")
endforeach()
