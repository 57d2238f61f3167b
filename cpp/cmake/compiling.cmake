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
  set(ECOC_INSTRUCTION_SET AVX2)
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  set(ECOC_INSTRUCTION_SET NEON)
else()
  set(ECOC_INSTRUCTION_SET PORTABLE)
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
  target_compile_definitions(${target} PRIVATE ECOC_HAS_${ECOC_INSTRUCTION_SET})
  # These follow a host project's flags, and so undo any that drop NaN, exceptions or RTTI.
  # Without contraction, a formula rounds the same way wherever it is compiled.
  if(MSVC)
    target_compile_options(${target} PRIVATE
      /W3 /utf-8 /fp:precise /EHsc /GR /bigobj $<$<BOOL:${ECOC_WARNINGS_AS_ERRORS}>:/WX>)
    target_compile_definitions(${target} PRIVATE NOMINMAX _CRT_SECURE_NO_WARNINGS)
  else()
    # Clang's -fno-fast-math warns if contraction is on, and may turn it on.
    target_compile_options(${target} PRIVATE
      "SHELL:-ffp-contract=off -fno-fast-math -ffp-contract=off -fexceptions -frtti"
      -Wall -Wextra -Wshadow -ffunction-sections -fdata-sections
      $<$<BOOL:${ECOC_WARNINGS_AS_ERRORS}>:-Werror>)
    # Linked with fast math, a shared library makes every process that loads it flush subnormal
    # numbers to zero. Only a later -O cancels -Ofast.
    target_link_options(${target} PRIVATE
      "SHELL:-fno-fast-math -fno-unsafe-math-optimizations -O3")
  endif()
endfunction()

# Adds sources; those named *_avx2.cpp or *_neon.cpp only on their processor, with its flags.
function(ecoc_add_sources target)
  foreach(source IN LISTS ARGN)
    if(source MATCHES "_(avx2|neon)\\.cpp$")
      string(TOUPPER ${CMAKE_MATCH_1} needed)
      if(NOT needed STREQUAL ECOC_INSTRUCTION_SET)
        continue()
      elseif(needed STREQUAL AVX2 AND MSVC)
        set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS /arch:AVX2)
      elseif(needed STREQUAL AVX2)
        set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mpopcnt")
      endif()
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()
