file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rpensemble_tests ${sources})
set_target_properties(rpensemble_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(rpensemble_tests PRIVATE rpensemble rpensemble_internal)
target_compile_definitions(rpensemble_tests PRIVATE DATA_FOLDER="${PROJECT_SOURCE_DIR}/tests/data")
# The tests take far longer to optimise than to run.
target_compile_options(rpensemble_tests PRIVATE $<$<CONFIG:Release>:-O1>)
# Neither an emulator nor ThreadSanitizer lets a forked child start threads.
if(WIN32 OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  target_compile_definitions(rpensemble_tests PRIVATE RPENSEMBLE_TESTS_CANNOT_FORK)
endif()

get_property(isas GLOBAL PROPERTY rpensemble_isas)
foreach(isa IN LISTS isas)
  add_test(NAME ${isa} COMMAND rpensemble_tests)
  set_tests_properties(${isa} PROPERTIES ENVIRONMENT RPENSEMBLE_SIMD=${isa} SKIP_RETURN_CODE 77)

  # A weak symbol could be linked from the wrong instruction set. Optimisation hides them.
  add_library(unoptimised_${isa} OBJECT ${PROJECT_SOURCE_DIR}/cpp/src/kernels/table.cpp)
  target_link_libraries(unoptimised_${isa} PRIVATE rpensemble_internal)
  target_compile_definitions(unoptimised_${isa} PRIVATE $<TARGET_PROPERTY:rpensemble_${isa},COMPILE_DEFINITIONS>)
  target_compile_options(unoptimised_${isa} PRIVATE $<TARGET_PROPERTY:rpensemble_${isa},COMPILE_OPTIONS> -O0 -fno-sanitize=all)
  add_test(NAME no_weak_symbols_${isa}
           COMMAND ${CMAKE_NM} --defined-only $<TARGET_OBJECTS:unoptimised_${isa}>)
  set_tests_properties(no_weak_symbols_${isa} PROPERTIES
    PASS_REGULAR_EXPRESSION "${isa}_table" FAIL_REGULAR_EXPRESSION " [WwVvuT] ")
endforeach()
