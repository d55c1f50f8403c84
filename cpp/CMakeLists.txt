find_package(Eigen3 REQUIRED NO_MODULE)
find_path(CEREAL_INCLUDE_DIR cereal/cereal.hpp REQUIRED)  # its package file does not cross-compile
if(RPENSEMBLE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()

# What the library, its kernels and the tests of its internals are compiled with.
add_library(rpensemble_internal INTERFACE)
target_include_directories(rpensemble_internal INTERFACE src include)
target_include_directories(rpensemble_internal SYSTEM INTERFACE ${CEREAL_INCLUDE_DIR})
target_link_libraries(rpensemble_internal INTERFACE Eigen3::Eigen)
target_compile_definitions(rpensemble_internal INTERFACE
  EIGEN_DONT_PARALLELIZE
  # Keeps our bounds checks in cereal apart from a program's own use of it.
  cereal=rpensemble_cereal
  RPENSEMBLE_VERSION="${PROJECT_VERSION}"
  RPENSEMBLE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_compile_options(rpensemble_internal INTERFACE
  -fno-math-errno -fno-trapping-math -ffp-contract=off -fopenmp-simd
  -Wall -Wextra -Wno-missing-field-initializers
  # GCC 12 reports its own intrinsics and Eigen's.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "kernels/table.cpp$")
add_library(rpensemble STATIC ${sources})
add_library(rpensemble::rpensemble ALIAS rpensemble)
# Each layer is compiled as one unit, since parsing Eigen and cereal for every file takes most of
# a build's time.
set_target_properties(rpensemble PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR}/src ${source})
  string(REGEX MATCH "^[a-z]+" layer ${path})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${layer})
endforeach()
target_compile_features(rpensemble INTERFACE cxx_std_17)
target_include_directories(rpensemble PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
if(OpenMP_CXX_FOUND)
  set(thread_package "OpenMP COMPONENTS CXX")
  target_link_libraries(rpensemble PRIVATE OpenMP::OpenMP_CXX)
else()
  set(thread_package Threads)
  find_package(Threads REQUIRED)
  target_link_libraries(rpensemble PRIVATE Threads::Threads)
endif()
target_link_libraries(rpensemble PRIVATE $<BUILD_INTERFACE:rpensemble_internal>)

function(add_kernels isa)
  add_library(rpensemble_${isa} OBJECT src/kernels/table.cpp)
  target_compile_definitions(rpensemble_${isa} PRIVATE
    RPENSEMBLE_ISA="${isa}" RPENSEMBLE_TABLE=${isa}_table)
  target_compile_options(rpensemble_${isa} PRIVATE -fno-exceptions ${ARGN}
    # The tiles fill the registers exactly. Clang's scheduler would hoist loads and spill the sums.
    "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-mllvm -enable-misched=false>")
  target_link_libraries(rpensemble_${isa} PRIVATE rpensemble_internal)
  target_sources(rpensemble PRIVATE $<TARGET_OBJECTS:rpensemble_${isa}>)
  set_property(GLOBAL APPEND PROPERTY rpensemble_isas ${isa})
endfunction()

add_kernels(baseline)  # SSE2 or NEON
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
  target_compile_definitions(rpensemble PRIVATE RPENSEMBLE_X86_KERNELS)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(rpensembleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/rpensembleConfig.cmake.in rpensembleConfig.cmake @ONLY)
install(TARGETS rpensemble EXPORT rpensembleTargets ARCHIVE DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT rpensembleTargets NAMESPACE rpensemble:: DESTINATION lib/cmake/rpensemble)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rpensembleConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/rpensembleConfigVersion.cmake
        DESTINATION lib/cmake/rpensemble)
