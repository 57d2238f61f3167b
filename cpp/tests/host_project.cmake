# Builds, runs and installs the project in host/. Then builds a source by hand, with fast math.

set(work ${BUILD}/host_project)
file(REMOVE_RECURSE ${work})
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(fail_with cause)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(status EQUAL 0 OR NOT errors MATCHES "${cause}")
    message(FATAL_ERROR "${ARGN} gave ${status} and: ${errors}")
  endif()
endfunction()

# Only the linker is left with -Ofast, since optimising would take most of the test's time.
if(NOT DEFINED HOST_OPTIONS)
  set(HOST_OPTIONS -O0)
endif()
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/host -B ${work} -G ${GENERATOR}
  -DCMAKE_CXX_COMPILER=${CXX} -DECOC_WARNINGS_AS_ERRORS=ON -DHOST_OPTIONS=${HOST_OPTIONS}
  "-DCMAKE_CXX_FLAGS=-Ofast -ffast-math -fno-exceptions -fno-rtti")
run(${CMAKE_COMMAND} --build ${work})
run(${work}/bad_rows)
run(${work}/subnormals)
fail_with("ecoc: .*absent" ${work}/bad_rows ${work}/absent)

run(${CMAKE_COMMAND} --install ${work} --prefix ${work}/prefix)
file(GLOB_RECURSE installed RELATIVE ${work}/prefix ${work}/prefix/*)
if(NOT installed STREQUAL "bin/bad_rows")
  message(FATAL_ERROR "The host installed: ${installed}")
endif()

set(cpp ${CMAKE_CURRENT_LIST_DIR}/..)
foreach(flag -ffast-math -Ofast -ffinite-math-only)
  fail_with("add -fno-fast-math"
    ${CXX} -std=c++17 ${flag} -E -I${cpp}/src ${cpp}/src/base/require.cpp -o ${work}/unused)
endforeach()
