cmake_minimum_required(VERSION 3.22)

file(STRINGS include/hyalo/base.h version_line REGEX "define HY_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(hyalo VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Classical machine learning that you can see through")

option(HYALO_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HYALO_PYTHON "Build the Python extension" OFF)
option(HYALO_WERROR "Treat warnings as errors" OFF)
option(HYALO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HYALO_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

# Results must not depend on whether the compiler fuses a multiply with an add.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wvla -Wno-unused-parameter
                    -Wno-missing-field-initializers)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(HYALO_WERROR)
  add_compile_options(-Werror)
endif()
if(HYALO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # This check needs the C++ runtime, which is not linked.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function>)
endif()

if(HYALO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/simd/avx2.c PROPERTIES
                              COMPILE_OPTIONS "-mavx2;-mfma;-mbmi;-mbmi2;-mpopcnt")
  set_source_files_properties(src/simd/avx512.c PROPERTIES COMPILE_OPTIONS -mavx512f)
else()
  list(FILTER library_sources EXCLUDE REGEX "simd/avx")
endif()
# Its vectors never cross a call, so their calling convention does not matter.
set_source_files_properties(src/simd/portable.c PROPERTIES COMPILE_OPTIONS -Wno-psabi)
set_source_files_properties(src/core/number.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")

hyalo_embed(hy_page_css ${PROJECT_SOURCE_DIR}/src/render/html/page.css library_sources)
foreach(script page formula what_if)
  hyalo_embed(hy_${script}_js ${PROJECT_SOURCE_DIR}/src/render/html/${script}.js library_sources)
endforeach()

include(cmake/Onnx.cmake)

add_library(hyalo_objects OBJECT ${library_sources})
target_include_directories(hyalo_objects PRIVATE include src)
target_include_directories(hyalo_objects SYSTEM PRIVATE ${HYALO_HEADER_DIRS})
target_link_libraries(hyalo_objects PRIVATE ${HYALO_LIBRARIES})

add_library(hyalo_static STATIC $<TARGET_OBJECTS:hyalo_objects>)
add_library(hyalo_shared SHARED $<TARGET_OBJECTS:hyalo_objects>)
foreach(library hyalo_static hyalo_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hyalo LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${HYALO_LIBRARIES})
endforeach()
set_target_properties(hyalo_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# The one C++ file needs nothing from libstdc++, and loading it would slow every start.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(command_objects OBJECT ${command_sources})
target_include_directories(command_objects PUBLIC cli include)
add_executable(hyalo cli/main.c)
target_link_libraries(hyalo PRIVATE command_objects hyalo_static ${HYALO_COMMAND_LIBRARIES})
target_link_options(hyalo PRIVATE LINKER:--as-needed)
set_target_properties(hyalo PROPERTIES LINKER_LANGUAGE C)

if(NOT SKBUILD)
    add_subdirectory(tools/docgen manual)
  include(cmake/Install.cmake)
endif()

if(HYALO_PYTHON)
  add_subdirectory(python)
endif()

if(HYALO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
