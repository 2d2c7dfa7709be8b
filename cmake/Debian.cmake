# `cpack` in the build folder makes a .deb for the distribution that it runs on.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "Unset <maintainer@example.invalid>" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fuzzer for the memory layouts of tensor kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs a kernel on permuted, gapped, broadcast and other layouts, and compares\nit with a run on contiguous copies.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/DebianStaging.cmake")

# Beyond shared libraries: the program compiles users' sources, and names their lines by addr2line.
set(depends binutils gcc libc6-dev libdlpack-dev)
set(recommends g++ libjansson-dev)
if(libfuzzer IN_LIST LF_BUILDS)
  string(REGEX MATCH "^[0-9]+" major "${LF_CLANG_VERSION}")
  list(APPEND recommends libomp-${major}-dev)
  # Some releases of Ubuntu ship the runtimes with clang, and have no package of this name.
  execute_process(COMMAND dpkg-query --show libclang-rt-${major}-dev RESULT_VARIABLE lacks_package
                  OUTPUT_QUIET ERROR_QUIET)
  list(APPEND depends "clang (>= 1:14)")
  if(NOT lacks_package)
    list(APPEND depends libclang-rt-${major}-dev)
  endif()
endif()
if(afl IN_LIST LF_BUILDS)
  list(APPEND recommends afl++)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, llvm, pkgconf, python3, python3-numpy")
include(CPack)
