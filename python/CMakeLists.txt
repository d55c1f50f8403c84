find_package(nanobind CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# nanobind uses stderr without including it, and under the stable ABI Python.h does not either.
add_compile_options("SHELL:-include cstdio")
nanobind_add_module(_core STABLE_ABI NB_STATIC ${sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_link_libraries(_core PRIVATE rpensemble)
install(TARGETS _core LIBRARY DESTINATION . COMPONENT module)

# Stubs are made by importing the module, so a build for another system is given them.
if(NOT RPENSEMBLE_STUB)
  set(RPENSEMBLE_STUB ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi)
  nanobind_add_stub(_core_stub MODULE _core OUTPUT _core.pyi
                    PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)
endif()
install(FILES ${RPENSEMBLE_STUB} DESTINATION . COMPONENT module)
