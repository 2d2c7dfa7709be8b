# Embeds text files in the program. lf_embed(TARGET FOLDER) compiles each file in FOLDER into TARGET
# as a string that is named after it: style.css becomes `const char ASSET_STYLE_CSS[]`. Comments
# that take whole lines, /* */ or <!-- -->, are left out.

if(CMAKE_SCRIPT_MODE_FILE) # the build runs this part, for one file
  file(READ "${INPUT}" text)
  string(REGEX REPLACE "\n(/\\*[^*]*\\*/\n|<!--[^>]*-->\n)+" "\n" text "\n${text}")
  string(SUBSTRING "${text}" 1 -1 text)
  # Byte by byte, as C promises string literals of 4095 bytes only.
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" bytes "${bytes}")
  file(WRITE "${OUTPUT}" "const char ASSET_${NAME}[] = {\n${bytes}0};\n")
  return()
endif()

function(lf_embed target folder)
  # The pattern leaves out hidden files and editors' backups.
  file(GLOB inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/[a-z]*[a-z]")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  foreach(input IN LISTS inputs)
    cmake_path(GET input FILENAME name)
    string(MAKE_C_IDENTIFIER "${name}" name)
    set(output "${PROJECT_BINARY_DIR}/generated/asset_${name}.c")
    string(TOUPPER "${name}" name)
    add_custom_command(OUTPUT "${output}" DEPENDS "${input}" "${script}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" "-DNAME=${name}"
              -P "${script}")
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()
