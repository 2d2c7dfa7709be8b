# The program finds its files relative to itself, so the prefix can move and its folders are fixed.
install(TARGETS layoutfuzz RUNTIME DESTINATION bin COMPONENT runtime)
foreach(build ${LF_BUILDS})
  install(TARGETS worker-${build} RUNTIME DESTINATION lib/layoutfuzz COMPONENT runtime)
  install(FILES "${LF_LIBRARY_DIR}/builtin-${build}.so" DESTINATION lib/layoutfuzz COMPONENT runtime)
endforeach()
# The program compiles users' sources, so it needs the headers too.
install(FILES include/layoutfuzz.h DESTINATION include COMPONENT runtime)
file(REAL_PATH "${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h" dlpack_header)
install(FILES "${dlpack_header}" DESTINATION include/dlpack RENAME dlpack.h COMPONENT runtime)
install(DIRECTORY corpus templates DESTINATION share/layoutfuzz COMPONENT runtime)
