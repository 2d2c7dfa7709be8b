# The core as a library for Python's ctypes. It needs no Python to build, and serves every version.
file(GLOB bridge_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(lf_python MODULE ${bridge_sources} fuzz/engine/unguided.c)
target_link_libraries(lf_python PRIVATE lf_core)
# Symbolic, or the interpreter's own functions of the same names would be called.
target_link_options(lf_python PRIVATE LINKER:-Bsymbolic LINKER:--as-needed)
if(SKBUILD)
  target_link_options(lf_python PRIVATE LINKER:--wrap=stdin) # see python/native/run.c
endif()
set_target_properties(lf_python PROPERTIES PREFIX "" OUTPUT_NAME python-bridge
                      LIBRARY_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")

# It is loaded into programs that are being harvested, so it has none of the core.
add_library(lf_call_hooks MODULE python/hooks/call_hooks.c)
target_link_libraries(lf_call_hooks PRIVATE lf_settings)
set_target_properties(lf_call_hooks PROPERTIES PREFIX "" OUTPUT_NAME call-hooks
                      LIBRARY_OUTPUT_DIRECTORY "${LF_LIBRARY_DIR}")
add_dependencies(layoutfuzz lf_python lf_call_hooks)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/layoutfuzz/python")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python/layoutfuzz"
     "${PROJECT_BINARY_DIR}/share/layoutfuzz/python/layoutfuzz" SYMBOLIC)

if(NOT LF_INSTALL)
  return()
endif()
install(TARGETS lf_python lf_call_hooks LIBRARY DESTINATION lib/layoutfuzz COMPONENT runtime)
if(NOT SKBUILD) # a wheel has the package around the prefix
  install(DIRECTORY python/layoutfuzz DESTINATION share/layoutfuzz/python COMPONENT runtime
          PATTERN __pycache__ EXCLUDE)
endif()
