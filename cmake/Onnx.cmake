# Generates the C structures of an ONNX file from ONNX's own schema, and adds them to the library.
set(generated ${PROJECT_BINARY_DIR}/onnx)
if(${HYALO_ONNX_SCHEMA} IS_NEWER_THAN ${generated}/onnx.pb-c.c)
  cmake_path(GET HYALO_ONNX_SCHEMA PARENT_PATH schema_folder)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${HYALO_PROTOC} --c_out=${generated} -I${schema_folder} onnx.proto
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
list(APPEND library_sources ${generated}/onnx.pb-c.c)
list(APPEND HYALO_HEADER_DIRS ${generated})
set_source_files_properties(${generated}/onnx.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
