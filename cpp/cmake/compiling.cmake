# How every ecoc target is compiled.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
find_package(Threads REQUIRED)

if(CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
else()
  set(processor "${CMAKE_SYSTEM_PROCESSOR}")
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(ECOC_FAMILY X86)
  set(ECOC_SETS avx2 avx512)
  set(ECOC_DOT_SETS avx512_vnni)
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  set(ECOC_FAMILY ARM)
  set(ECOC_SETS neon)
  set(ECOC_DOT_SETS neon_dot)
else()
  set(ECOC_FAMILY OTHER)
endif()

if(MSVC)
  set(ECOC_FLAGS_avx2 /arch:AVX2)
  set(ECOC_FLAGS_avx512 /arch:AVX512)
  set(ECOC_FLAGS_avx512_vnni /arch:AVX512)
else()
  set(ECOC_FLAGS_avx2 -mavx2 -mfma -mpopcnt)
  set(ECOC_FLAGS_avx512 ${ECOC_FLAGS_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl
    ${ECOC_WIDE_REGISTERS_FLAG})
  set(ECOC_FLAGS_avx512_vnni ${ECOC_FLAGS_avx512} -mavx512vnni)
  # Words of integers are moved about as floats.
  set(ECOC_FLAGS_neon -fno-strict-aliasing)
  if(NOT ECOC_DOT_PRODUCT_FLAG)
    set(ECOC_DOT_PRODUCT_FLAG -march=armv8.2-a+dotprod)
  endif()
  set(ECOC_FLAGS_neon_dot ${ECOC_FLAGS_neon} ${ECOC_DOT_PRODUCT_FLAG})
endif()

if(ECOC_EMULATE_AVX512)
  set(ECOC_FLAGS_avx512 ${ECOC_FLAGS_avx2} -Wno-psabi -O1 -DECOC_EMULATES_AVX512
    -isystem${PROJECT_SOURCE_DIR}/cpp/tests/emulated_avx512)
  set(ECOC_FLAGS_avx512_vnni ${ECOC_FLAGS_avx512})
endif()

if(ECOC_SANITIZE)
  add_compile_definitions(ECOC_SANITIZED)
  add_compile_options(-fsanitize=${ECOC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ECOC_SANITIZE})
endif()

function(ecoc_configure target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_definitions(${target} PRIVATE ECOC_FAMILY_${ECOC_FAMILY})
  # These follow a host project's flags, and so undo any that drop NaN, exceptions or RTTI.
  # Without contraction, a formula rounds the same way wherever it is compiled.
  if(MSVC)
    target_compile_options(${target} PRIVATE
      /permissive- /W3 /utf-8 /fp:precise /EHsc /GR /bigobj
      $<$<BOOL:${ECOC_WARNINGS_AS_ERRORS}>:/WX>)
    target_compile_definitions(${target} PRIVATE NOMINMAX _CRT_SECURE_NO_WARNINGS)
  else()
    # Clang's -fno-fast-math warns if contraction is on, and may turn it on.
    target_compile_options(${target} PRIVATE
      "SHELL:-ffp-contract=off -fno-fast-math -ffp-contract=off -fexceptions -frtti"
      -Wall -Wextra -Wshadow -ffunction-sections -fdata-sections
      $<$<BOOL:${ECOC_WARNINGS_AS_ERRORS}>:-Werror>)
    if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # On Windows, GCC spills wide vectors to a stack that it has not aligned. It also counts on
      # the registers that its copy of an inline function spares, but the linker may take another.
      target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move -fno-ipa-ra)
    endif()
    # Linked with fast math, a shared library makes every process that loads it flush subnormal
    # numbers to zero. Only a later -O cancels -Ofast.
    target_link_options(${target} PRIVATE
      "SHELL:-fno-fast-math -fno-unsafe-math-optimizations -O3")
  endif()
endfunction()

# Adds sources. One named *_simd.cpp is compiled again for each instruction set; see dispatch.hpp.
function(ecoc_add_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  list(FILTER ARGN INCLUDE REGEX "_simd[.]cpp$")
  foreach(source IN LISTS ARGN)
    set(sets ${ECOC_SETS})
    if(source MATCHES "_dot_simd[.]cpp$")
      list(APPEND sets ${ECOC_DOT_SETS})
    endif()
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/cpp/src ${source})
    foreach(set IN LISTS sets)
      string(TOUPPER ${set} SET)
      set(build ${CMAKE_CURRENT_BINARY_DIR}/${set}/${name})
      file(CONFIGURE OUTPUT ${build} CONTENT
        "#define ECOC_FOR_${SET}\n#define ECOC_COMPILED_SET ${set}\n#include <${name}>\n")
      set_source_files_properties(${build} PROPERTIES
        COMPILE_OPTIONS "${ECOC_FLAGS_${set}}" SKIP_PRECOMPILE_HEADERS ON)
      target_sources(${target} PRIVATE ${build})
    endforeach()
  endforeach()
endfunction()
