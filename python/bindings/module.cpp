#include "convert.hpp"

/// threadpoolctl knows this module by it.
extern "C" NB_EXPORT void rpensemble_module() {}

NB_MODULE(_core, module) {
  using namespace rpensemble::bindings;
  // Estimators that live until exit are no leak.
  nb::set_leak_warnings(false);
  bind_common(module);
  bind_ensembles(module);
  bind_inference(module);
  bind_neighbors(module);
}
