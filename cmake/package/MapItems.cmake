# Rewrites the items of a property such as LINK_LIBRARIES or SOURCES. Generator expressions cannot be
# evaluated while configuring, so each is kept, and the items that it may yield are rewritten in it.

# Calls `mapper`(ITEM HOLDER) for each item of `text`; it may set `item` in its parent's scope.
# HOLDER is the name of the innermost expression around the item, and empty for a condition or none.
function(_layoutfuzz_map_items result text mapper)
  set(yields_items "^(|1|IF|BUILD_INTERFACE|BUILD_LOCAL_INTERFACE|LINK_ONLY|LINK_LIBRARY|LINK_GROUP")
  string(APPEND yields_items "|TARGET_(NAME|NAME_IF_EXISTS|OBJECTS|FILE|LINKER_FILE))$")
  set(mapped "")
  set(open "<") # the names of the open expressions, each after a "<"
  set(previous ";")
  while(NOT text STREQUAL "")
    if(open STREQUAL "<")
      string(REGEX MATCH "^(\\$<[A-Z_0-9]*:?|[^$;]+|.)" item "${text}")
    else()
      string(REGEX MATCH "^(\\$<[A-Z_0-9]*:?|[:,>]|[^$;,>]+|.)" item "${text}")
    endif()
    string(LENGTH "${item}" length)
    string(SUBSTRING "${text}" ${length} -1 text)
    set(token "${item}")
    if(open MATCHES "<([^<]*)$")
      set(holder "${CMAKE_MATCH_1}")
    endif()
    if(item MATCHES "^\\$<([A-Z_0-9]*)")
      set(name "${CMAKE_MATCH_1}")
      if(NOT holder MATCHES "${yields_items}")
        set(name OTHER)
      endif()
      string(APPEND open "<${name}")
    elseif(item STREQUAL ">" AND NOT open STREQUAL "<")
      string(REGEX REPLACE "<[^<]*$" "" open "${open}")
    elseif(NOT item MATCHES "^[;:,$]" AND holder MATCHES "${yields_items}"
           AND previous MATCHES "[;:,]$")
      cmake_language(CALL ${mapper} "${item}" "${holder}")
    endif()
    string(APPEND mapped "${item}")
    set(previous "${token}")
  endwhile()
  set(${result} "${mapped}" PARENT_SCOPE)
endfunction()

# A target's property, or nothing if it is not set.
function(_layoutfuzz_get result target property)
  get_property(value TARGET ${target} PROPERTY ${property})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()
