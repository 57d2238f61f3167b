# A project that takes ecoc in, and whose flags would break it. host_project.cmake builds it.
cmake_minimum_required(VERSION 3.21)
project(host C CXX)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${HOST_OPTIONS}>")

include(FetchContent)
set(ECOC_BUILD_CORE OFF CACHE BOOL "")
FetchContent_Declare(ecoc SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(ecoc)

if(CMAKE_BUILD_TYPE OR DEFINED CMAKE_INSTALL_LIBDIR)
  message(FATAL_ERROR "ecoc changed the host's build type or its install folders")
endif()

add_executable(bad_rows bad_rows.cpp)
target_link_libraries(bad_rows PRIVATE ecoc::runtime_static)
add_executable(subnormals subnormals.c)
target_link_libraries(subnormals PRIVATE ecoc::runtime)
install(TARGETS bad_rows)
