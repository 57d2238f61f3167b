# Toolchain file: builds with Zig's Clang, for -DZIG_TARGET=x86_64-linux-musl, aarch64-macos.11.0
# and the like. `zig` must be on PATH.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
set(CMAKE_C_COMPILER zig cc -target ${ZIG_TARGET})
set(CMAKE_CXX_COMPILER zig c++ -target ${ZIG_TARGET})
# Unlike other compilers, Zig adds debugging information and a sanitizer unasked.
set(CMAKE_C_FLAGS_INIT "-g0 -fno-sanitize=undefined")
# Zig has its own names for processors, and turns off whatever it isn't asked for.
set(ECOC_DOT_PRODUCT_FLAG -mcpu=baseline+dotprod)
set(ECOC_WIDE_REGISTERS_FLAG -mevex512)

if(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  # Only the static libraries are built, so CMake's own trials needn't link either.
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  string(APPEND CMAKE_C_FLAGS_INIT " -c")
else()
  set(CMAKE_SYSTEM_NAME Linux)
  # Zig builds its C and C++ libraries once for an optimised program, and again for any other.
  string(APPEND CMAKE_C_FLAGS_INIT " -O1")
endif()
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
