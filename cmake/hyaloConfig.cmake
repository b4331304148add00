# Gives hyalo::hyalo, the shared library. `COMPONENTS static` adds hyalo::static, which needs the
# development files of the libraries that hyalo uses.
include(${CMAKE_CURRENT_LIST_DIR}/hyaloShared.cmake)

if("static" IN_LIST hyalo_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
  find_dependency(OpenMP COMPONENTS C)
  include(${CMAKE_CURRENT_LIST_DIR}/hyaloStatic.cmake)
endif()
