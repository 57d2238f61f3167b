ecoc_find_packaged_file(eigen_config cmeel-eigen "Eigen3Config[.]cmake$")
cmake_path(GET eigen_config PARENT_PATH eigen_folder)
find_package(Eigen3 REQUIRED NO_MODULE HINTS ${eigen_folder})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  minimising/*.cpp data/*.cpp features/*.cpp codes/*.cpp learners/*.cpp training/*.cpp)

add_library(ecoc_core STATIC)
add_library(ecoc::core ALIAS ecoc_core)
ecoc_configure(ecoc_core)
ecoc_add_sources(ecoc_core ${sources})
target_compile_definitions(ecoc_core PRIVATE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
target_link_libraries(ecoc_core
  PUBLIC ecoc_runtime_static
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> ${CMAKE_DL_LIBS})
if(ECOC_PRECOMPILE_HEADERS)
  target_precompile_headers(ecoc_core PRIVATE <algorithm> <atomic> <cmath> <functional> <map>
    <memory> <numeric> <optional> <stdexcept> <string> <variant> <vector>)
endif()
