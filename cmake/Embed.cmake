# hyalo_embed(NAME FILE LIST) makes a source that holds the text of FILE as `const char NAME[]`, and
# appends it to LIST.
function(hyalo_embed name file list)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char @name@[] = {@bytes@0};\n" @ONLY)
  set(${list} ${${list}} ${source} PARENT_SCOPE)
endfunction()
