cmake_minimum_required(VERSION 3.20)
project(rpensemble_examples LANGUAGES CXX)

find_package(rpensemble 0.1 REQUIRED)

foreach(program evaluate predict train)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE rpensemble::rpensemble)
endforeach()
