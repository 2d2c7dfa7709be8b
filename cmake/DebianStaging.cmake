# Run by CPack. In /usr the DLPack header belongs to libdlpack-dev, on which the package depends.
file(REMOVE_RECURSE "${CPACK_TEMPORARY_DIRECTORY}/usr/include/dlpack")
