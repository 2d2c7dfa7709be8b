# Each library comes from the system if it is there, and else from a download of a pinned release.
include(FetchContent)
find_package(Threads REQUIRED)

if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW) # extracted files get the time of their extraction
endif()

# Sets `variable` to the folder that holds `header`. `inside` is that folder within the download.
function(lf_find_headers name variable header inside url sha256)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(STATUS "${header} is not installed (Debian: lib${name}-dev); downloading ${url}")
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    set(${variable} "${${name}_SOURCE_DIR}/${inside}" CACHE PATH "" FORCE)
  endif()
  add_library(lf_${name} INTERFACE)
  target_include_directories(lf_${name} SYSTEM INTERFACE "${${variable}}")
endfunction()

lf_find_headers(dlpack DLPACK_INCLUDE_DIR dlpack/dlpack.h include
                https://github.com/dmlc/dlpack/archive/v1.3.tar.gz
                f3d567f885f6c142183afc91a58873b31d0e0b36faa2e45c232b98c74596404f)
lf_find_headers(xxhash XXHASH_INCLUDE_DIR xxhash.h .
                https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
                aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)

add_library(lf_jansson INTERFACE)
find_path(JANSSON_INCLUDE_DIR jansson.h)
if(SKBUILD) # a wheel should need no library of the machine that built it
  find_library(JANSSON_LIBRARY libjansson.a)
endif()
find_library(JANSSON_LIBRARY jansson)
if(JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY)
  target_include_directories(lf_jansson SYSTEM INTERFACE "${JANSSON_INCLUDE_DIR}")
  target_link_libraries(lf_jansson INTERFACE "${JANSSON_LIBRARY}")
else()
  message(STATUS "Jansson is not installed (Debian: libjansson-dev); downloading v2.15.0")
  set(JANSSON_BUILD_DOCS OFF CACHE BOOL "")
  set(JANSSON_EXAMPLES OFF CACHE BOOL "")
  set(JANSSON_WITHOUT_TESTS ON CACHE BOOL "")
  set(JANSSON_INSTALL OFF CACHE BOOL "")
  # Earlier releases do not configure under CMake 4.
  FetchContent_Declare(jansson URL https://github.com/akheron/jansson/archive/v2.15.0.tar.gz
                       URL_HASH SHA256=73ac12bbc62ff536e40c7a3e15ed007993c5ca4d23897de23f1906f891b5a4bb)
  FetchContent_MakeAvailable(jansson)
  target_include_directories(lf_jansson SYSTEM INTERFACE "${jansson_BINARY_DIR}/include")
  target_link_libraries(lf_jansson INTERFACE jansson)
endif()
