# Each library comes from the system if it is there, and else from a download of a pinned release.
include(FetchContent)
find_package(Threads REQUIRED)

# Sets `variable` to the folder that holds `header`. `inside` is that folder within the download.
function(lf_find_headers name variable header repository tag inside)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(STATUS "${header} is not installed (Debian: lib${name}-dev); downloading ${tag}")
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                         SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    set(${variable} "${${name}_SOURCE_DIR}/${inside}" CACHE PATH "" FORCE)
  endif()
  add_library(lf_${name} INTERFACE)
  target_include_directories(lf_${name} SYSTEM INTERFACE "${${variable}}")
endfunction()

lf_find_headers(dlpack DLPACK_INCLUDE_DIR dlpack/dlpack.h https://github.com/dmlc/dlpack v0.6 include)
lf_find_headers(xxhash XXHASH_INCLUDE_DIR xxhash.h https://github.com/Cyan4973/xxHash v0.8.1 .)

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
  message(STATUS "Jansson is not installed (Debian: libjansson-dev); downloading v2.14")
  set(JANSSON_BUILD_DOCS OFF CACHE BOOL "")
  set(JANSSON_EXAMPLES OFF CACHE BOOL "")
  set(JANSSON_WITHOUT_TESTS ON CACHE BOOL "")
  set(JANSSON_INSTALL OFF CACHE BOOL "")
  FetchContent_Declare(jansson GIT_REPOSITORY https://github.com/akheron/jansson GIT_TAG v2.14
                       GIT_SHALLOW ON)
  FetchContent_MakeAvailable(jansson)
  target_include_directories(lf_jansson SYSTEM INTERFACE "${jansson_BINARY_DIR}/include")
  target_link_libraries(lf_jansson INTERFACE jansson)
endif()
