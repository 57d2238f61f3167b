find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)

function(ecoc_add_tests name library)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests main.cpp ${sources})
  ecoc_configure(${name}_tests)
  target_include_directories(${name}_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE_DIR})
  target_link_libraries(${name}_tests PRIVATE ${library})
  if(NOT MSVC)
    target_compile_options(${name}_tests PRIVATE -O0)  # assertions are slow to optimise
  endif()
  add_test(NAME ${name} COMMAND ${name}_tests)
  foreach(set portable ${ARGN})
    add_test(NAME ${name}_${set} COMMAND ${name}_tests)
    set_tests_properties(${name}_${set} PROPERTIES ENVIRONMENT ECOC_SIMD=${set})
  endforeach()
endfunction()

# Each program runs with the best instruction set, and again with the lower ones that it has code for.
set(lower_sets_X86 avx2)
set(no_dot_X86 avx512-novnni)
set(no_dot_ARM neon-nodot)
ecoc_add_tests(runtime ecoc_runtime_static ${lower_sets_${ECOC_FAMILY}} ${no_dot_${ECOC_FAMILY}})
if(ECOC_BUILD_CORE)
  ecoc_add_tests(core ecoc_core ${lower_sets_${ECOC_FAMILY}})
  if(NOT CMAKE_CROSSCOMPILING)  # the installed library is for the host
    set(liblinear ${ECOC_LIBLINEAR_LIBRARY})
  endif()
  target_compile_definitions(core_tests PRIVATE ECOC_LIBLINEAR_PATH="${liblinear}")
endif()

if(ECOC_BUILD_CORE AND NOT ECOC_BUILD_PYTHON AND NOT ECOC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME installed_tree COMMAND ${CMAKE_COMMAND}
    -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLES=${PROJECT_SOURCE_DIR}/docs/examples/cmake
    -DGENERATOR=${CMAKE_GENERATOR} -DCXX=${CMAKE_CXX_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_tree.cmake)
endif()

if(NOT MSVC AND NOT ECOC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME host_project COMMAND ${CMAKE_COMMAND}
    -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR} -DCXX=${CMAKE_CXX_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/host_project.cmake)
endif()

if(ECOC_SANITIZE MATCHES "fuzzer")
  add_executable(fuzz_load_model fuzz/load_model.cpp)
  ecoc_configure(fuzz_load_model)
  target_link_libraries(fuzz_load_model PRIVATE ecoc_runtime_static)
  target_link_options(fuzz_load_model PRIVATE -fsanitize=fuzzer)
endif()
