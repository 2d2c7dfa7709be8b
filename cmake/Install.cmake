# The program finds its files relative to itself, so the prefix can move and its folders are fixed.
install(TARGETS layoutfuzz RUNTIME DESTINATION bin COMPONENT runtime)
foreach(build ${LF_BUILDS})
  install(TARGETS worker-${build} RUNTIME DESTINATION lib/layoutfuzz COMPONENT runtime)
  install(FILES "${LF_LIBRARY_DIR}/builtin-${build}.so" DESTINATION lib/layoutfuzz COMPONENT runtime)
endforeach()
if(TARGET edge-counter)
  install(TARGETS edge-counter LIBRARY DESTINATION lib/layoutfuzz COMPONENT runtime)
  install(FILES "${LF_LIBRARY_DIR}/builtin-coverage.so" DESTINATION lib/layoutfuzz COMPONENT runtime)
endif()
install(TARGETS device-cuda ARCHIVE DESTINATION lib/layoutfuzz COMPONENT runtime)
if(TARGET cuda-compile)
  install(TARGETS cuda-compile emulator-cuda DESTINATION lib/layoutfuzz COMPONENT runtime)
  install(DIRECTORY cuda/include/ DESTINATION share/layoutfuzz/cuda COMPONENT runtime)
endif()
# The program compiles users' sources, so it needs the headers too.
install(FILES include/layoutfuzz.h DESTINATION include COMPONENT runtime)
install(FILES "${PROJECT_BINARY_DIR}/include/dlpack/layoutfuzz_copy.h" DESTINATION include/dlpack
        COMPONENT runtime)
# The prefix may hold the user's own DLPack, which must stay if it is of version 1 or later.
install(CODE "
  set(header \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/include/dlpack/dlpack.h\")
  set(version)
  if(EXISTS \"\${header}\")
    file(STRINGS \"\${header}\" version REGEX \"define DLPACK_MAJOR_VERSION\")
  endif()
  if(NOT version)
    file(INSTALL \"${PROJECT_SOURCE_DIR}/cmake/dlpack.h\"
         DESTINATION \"\${CMAKE_INSTALL_PREFIX}/include/dlpack\")
  endif()" COMPONENT runtime)
install(DIRECTORY corpus templates DESTINATION share/layoutfuzz COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/layoutfuzz RENAME copyright COMPONENT runtime)

# What other builds use.
set(standalone_libraries ${LF_STANDALONE_LIBRARIES})
list(TRANSFORM standalone_libraries REPLACE ".*/libjansson\\.so$" -ljansson)
list(JOIN standalone_libraries " " standalone_libraries)
set(package "${PROJECT_BINARY_DIR}/generated/package")
foreach(file layoutfuzzConfig.cmake layoutfuzz.pc layoutfuzz-standalone.pc)
  configure_file(cmake/package/${file}.in "${package}/${file}" @ONLY)
endforeach()
include(CMakePackageConfigHelpers)
# The interface only grows, so any later version will do.
write_basic_package_version_file("${package}/layoutfuzzConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${LF_STANDALONE_FILES} DESTINATION lib/layoutfuzz COMPONENT development)
install(FILES "${package}/layoutfuzzConfig.cmake" "${package}/layoutfuzzConfigVersion.cmake"
        DESTINATION lib/cmake/layoutfuzz COMPONENT development)
install(DIRECTORY cmake/package/ DESTINATION lib/cmake/layoutfuzz COMPONENT development
        FILES_MATCHING PATTERN *.cmake)
install(PROGRAMS cmake/package/compile-with cmake/package/link-with cmake/package/run-test
        DESTINATION lib/cmake/layoutfuzz COMPONENT development)
install(FILES "${package}/layoutfuzz.pc" "${package}/layoutfuzz-standalone.pc"
        DESTINATION lib/pkgconfig COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
