cmake_minimum_required(VERSION 3.20...4.1)
project(rpensemble VERSION 0.2.0 LANGUAGES CXX)

option(RPENSEMBLE_BUILD_TESTS "Build the C++ tests" OFF)
option(RPENSEMBLE_BUILD_BENCH "Build the C++ benchmark program" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(SKBUILD)
  find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  if(NOT WIN32)
    # The Eigen and cereal wheels install where CMake does not look.
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -c
              "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
      OUTPUT_VARIABLE wheel_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    list(PREPEND CMAKE_PREFIX_PATH "${wheel_prefix}")
  endif()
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
