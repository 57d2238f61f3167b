file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../base/*.cpp ../simd/*.cpp *.cpp)
list(FILTER sources EXCLUDE REGEX "c_api[.]cpp$")

add_library(ecoc_runtime_static STATIC c_api.cpp)
add_library(ecoc::runtime_static ALIAS ecoc_runtime_static)
ecoc_configure(ecoc_runtime_static)
ecoc_add_sources(ecoc_runtime_static ${sources})
if(NOT MSVC)
  # The library is meant for devices, and only the kernels gain from -O3.
  set_source_files_properties(c_api.cpp cells.cpp code_matrix.cpp model.cpp plan.cpp
    text/string_list.cpp text/vectorizer.cpp
    engine/compiled_term.cpp engine/front_engine.cpp
    engine/coordinates.cpp engine/engine.cpp engine/feature_map.cpp engine/input_stage.cpp
    engine/int8_stage.cpp engine/plan_shapes.cpp file/deserialize.cpp
    file/model_file.cpp file/serialize.cpp file/system_file.cpp ../base/parallel.cpp
    ../simd/dispatch.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
  set_source_files_properties(predictor.cpp rows.cpp engine/int8_product.cpp engine/output_stage.cpp
    table.cpp engine/table_stage.cpp engine/typed_engine.cpp weights.cpp
    engine/sparse_stage.cpp text/normalizer.cpp text/text_reader.cpp
    PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2;-ftree-vectorize>")
  # Only a sanitizer, ours or a host project's, asks for the types of the engine's stages.
  if(PROJECT_IS_TOP_LEVEL AND NOT ECOC_SANITIZE)
    file(GLOB stages engine/*.cpp)
    set_property(SOURCE ${stages} APPEND PROPERTY COMPILE_OPTIONS -fno-rtti)
  endif()
  # These kernels call nothing that throws, and their loops are in vectors already.
  get_target_property(kernels ecoc_runtime_static SOURCES)
  list(FILTER kernels INCLUDE REGEX "_simd[.]cpp$")
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS
    $<$<CONFIG:Release>:-fno-exceptions$<SEMICOLON>-fno-asynchronous-unwind-tables>
    $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-vectorize>)
  target_compile_options(ecoc_runtime_static PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-fno-align-functions -fno-align-jumps -fno-plt>)
endif()
if(ECOC_EMULATE_AVX512)
  set_source_files_properties(../simd/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS ECOC_EMULATES_AVX512)
endif()
# A C program's linker doesn't bring the C++ library by itself.
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
if(cxx_libraries AND CMAKE_C_IMPLICIT_LINK_LIBRARIES)
  list(REMOVE_ITEM cxx_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
endif()
target_link_libraries(ecoc_runtime_static PUBLIC Threads::Threads)
foreach(library IN LISTS cxx_libraries)
  target_link_libraries(ecoc_runtime_static INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
endforeach()

# The shared library is the C API alone, with what it needs of the static one.
add_library(ecoc_runtime SHARED c_api.cpp)
add_library(ecoc::runtime ALIAS ecoc_runtime)
ecoc_configure(ecoc_runtime)
target_link_libraries(ecoc_runtime PRIVATE ecoc_runtime_static)
set_target_properties(ecoc_runtime PROPERTIES OUTPUT_NAME ecoc DEFINE_SYMBOL ECOC_EXPORTS)
if(NOT SKBUILD)  # a wheel can't hold the links that a version brings
  set_target_properties(ecoc_runtime PROPERTIES SOVERSION 1)
endif()
if(APPLE)
  target_link_options(ecoc_runtime PRIVATE "LINKER:-dead_strip,-exported_symbol,_ecoc_*")
elseif(UNIX)
  include(CheckLinkerFlag)
  check_linker_flag(CXX LINKER:-z,noseparate-code ECOC_CAN_JOIN_CODE)
  target_link_options(ecoc_runtime PRIVATE
    "LINKER:--gc-sections,--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    $<$<BOOL:${ECOC_CAN_JOIN_CODE}>:LINKER:-z,noseparate-code>)  # saves two pages of padding
endif()
