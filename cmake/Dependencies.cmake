# Finds what the library needs, and names everything that is missing in one message.
# Sets HYALO_LIBRARIES, HYALO_HEADER_DIRS and, for pkg-config, HYALO_LINK_FLAGS.

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
set(HYALO_LIBRARIES OpenMP::OpenMP_C Threads::Threads m)
set(HYALO_HEADER_DIRS "")
set(HYALO_LINK_FLAGS "")
set(missing "")

macro(hyalo_need header library package)
  string(MAKE_C_IDENTIFIER "${package}" id)
  find_path(HYALO_${id}_HEADERS ${header} PATH_SUFFIXES ${ARGN})
  set(found ${HYALO_${id}_HEADERS})
  list(APPEND HYALO_HEADER_DIRS ${HYALO_${id}_HEADERS})
  if(found AND NOT "${library}" STREQUAL "")
    find_library(HYALO_${id}_LIBRARY ${library})
    set(found ${HYALO_${id}_LIBRARY})
    list(APPEND HYALO_LIBRARIES ${found})
    string(APPEND HYALO_LINK_FLAGS "-l${library} ")
  endif()
  if(NOT found)
    string(APPEND missing "\n  ${header} (${package} in Debian)")
  endif()
endmacro()

hyalo_need(openblas_config.h openblas libopenblas-dev openblas openblas-pthread openblas-openmp)
hyalo_need(amd.h amd libsuitesparse-dev suitesparse)
hyalo_need(jansson.h jansson libjansson-dev)
hyalo_need(utf8proc.h utf8proc libutf8proc-dev)
# Not libzip, which would load a cryptography library at every start.
hyalo_need(minizip/unzip.h minizip libminizip-dev)
hyalo_need(zlib.h z zlib1g-dev)
hyalo_need(expat.h expat libexpat1-dev)
hyalo_need(protobuf-c/protobuf-c.h protobuf-c libprotobuf-c-dev)
find_file(HYALO_ONNX_SCHEMA onnx.proto PATH_SUFFIXES onnx)
if(NOT HYALO_ONNX_SCHEMA)
  string(APPEND missing "\n  onnx/onnx.proto (libonnx-dev in Debian)")
endif()
find_program(HYALO_PROTOC protoc-c)
if(NOT HYALO_PROTOC)
  string(APPEND missing "\n  protoc-c (protobuf-c-compiler in Debian)")
endif()
hyalo_need(fast_float/fast_float.h "" libfast-float-dev)
hyalo_need(dragonbox/dragonbox.h "" libdragonbox-dev dragonbox-1.1.3)

if(missing)
  message(FATAL_ERROR "These libraries are missing:${missing}")
endif()

# Loading OpenBLAS as a shared library takes longer than a small job does, so the command has its own
# copy where that links without a Fortran run-time library. Sets HYALO_COMMAND_LIBRARIES.
find_library(HYALO_STATIC_BLAS libopenblas.a)
if(HYALO_STATIC_BLAS AND NOT SKBUILD)
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES ${HYALO_STATIC_BLAS} OpenMP::OpenMP_C Threads::Threads m)
  check_c_source_compiles("
    void dgesvj_(void), dtplqt_(void), dtrcon_(void), dstedc_(void);
    int main(void) { dgesvj_(); dtplqt_(); dtrcon_(); dstedc_(); }" HYALO_STATIC_BLAS_LINKS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(HYALO_STATIC_BLAS_LINKS)
    set(HYALO_COMMAND_LIBRARIES ${HYALO_STATIC_BLAS})
  endif()
endif()
