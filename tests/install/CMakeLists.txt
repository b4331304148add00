# A user's project, which scripts/check-packages builds against an installed hyalo.
cmake_minimum_required(VERSION 3.22)
project(user C)

find_package(hyalo 0.1 REQUIRED COMPONENTS static)
add_executable(shared ../../examples/fit_and_explain.c)
target_link_libraries(shared PRIVATE hyalo::hyalo)
add_executable(static ../../examples/fit_and_explain.c)
target_link_libraries(static PRIVATE hyalo::static)
