cmake_minimum_required(VERSION 3.20...4.1)
project(rpensemble VERSION 0.2.0 LANGUAGES CXX)

option(RPENSEMBLE_BUILD_TESTS "Build the C++ tests" OFF)
option(RPENSEMBLE_BUILD_BENCH "Build the C++ benchmark program" OFF)
# On macOS and Windows a second copy of LLVM's OpenMP crashes beside scikit-learn's or torch's.
set(openmp_is_safe ON)
if(SKBUILD AND (APPLE OR WIN32))
  set(openmp_is_safe OFF)
endif()
option(RPENSEMBLE_OPENMP "Use OpenMP if it is found, and else standard threads" ${openmp_is_safe})

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(SKBUILD)
  find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  # The Eigen and cereal wheels install where CMake does not look. Without them, the system's serve.
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE wheel_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND CMAKE_PREFIX_PATH ${wheel_prefix})
endif()

add_subdirectory(cpp)
if(SKBUILD)
  add_subdirectory(python)
endif()
if(RPENSEMBLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(RPENSEMBLE_BUILD_BENCH)
  add_subdirectory(bench/cpp)
endif()
