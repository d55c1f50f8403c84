#include "convert.hpp"

namespace rpensemble::bindings {
namespace {

/// From a Python function that returns a vector of doubles.
Density to_density(const nb::callable& function) {
  return [shared = share(function)](const MatrixView& X) {
    return with_gil([&] { return to_vector(nb::cast<Vector<double>>((*shared)(to_array(X)))); });
  };
}

void bind_weighted(nb::module_& module) {
  nb::enum_<NeighborsTuning>(module, "NeighborsTuning")
      .value("cross_validation", NeighborsTuning::cross_validation)
      .value("plugin", NeighborsTuning::plugin);
  using Options = WeightedNeighborsOptions;
  bind_shared_options<Options>(module, "WeightedNeighborsOptions")
      .def_rw("scaling", &Options::scaling)
      .def_rw("weights", &Options::weights)
      .def_rw("rank_weights", &Options::rank_weights)
      .def_rw("n_neighbors", &Options::n_neighbors)
      .def_rw("tuning", &Options::tuning)
      .def_rw("order", &Options::order);
  using Model = WeightedNeighborsClassifier;
  nb::class_<Model, NeighborsClassifier>(module, "WeightedNeighborsClassifier")
      .def(nb::init<const Classifier&>())
      .def_static("fit", &Model::fit, nb::call_guard<Unlocked>())
      .def_prop_ro("n_neighbors", &Model::n_neighbors)
      .def("weights", as_array(&Model::weights));
}

void bind_local(nb::module_& module) {
  using Options = LocalNeighborsOptions;
  bind_shared_options<Options>(module, "LocalNeighborsOptions")
      .def("set_density",
           [](Options& self, const nb::callable& function) { self.density = to_density(function); })
      .def(
          "set_unlabeled", [](Options& self, const MatrixView& X) { self.unlabeled = X; },
          nb::keep_alive<1, 2>())
      .def_rw("scaling", &Options::scaling)
      .def_rw("density_max", &Options::density_max)
      .def_rw("k_scale", &Options::k_scale);
  using Model = LocalNeighborsClassifier;
  nb::class_<Model, NeighborsClassifier>(module, "LocalNeighborsClassifier")
      .def(nb::init<const Classifier&>())
      .def_static("fit", &Model::fit, nb::call_guard<Unlocked>())
      .def_prop_ro("k_scale", &Model::k_scale)
      .def("local_k", as_array(&Model::local_k))
      .def("with_density", [](const Model& self, const nb::callable& function) {
        return self.with_density(to_density(function));
      });
}

/// Without X, of the training rows.
auto kneighbors(const NeighborsClassifier& self, const MatrixView* X, Index k,
                const Execution& execution) {
  Neighbors found = without_gil([&] {
    return X != nullptr ? self.kneighbors(*X, k, execution) : self.kneighbors(k, execution);
  });
  return std::pair(to_array(std::move(found.distances)), to_array(std::move(found.rows)));
}

}  // namespace

void bind_neighbors(nb::module_& module) {
  nb::class_<NeighborsClassifier, Classifier>(module, "NeighborsClassifier")
      .def("kneighbors", kneighbors, "X"_a.none(), "k"_a, "execution"_a)
      .def_prop_ro("n_training_rows", &NeighborsClassifier::n_training_rows)
      .def("tuning_curve", [](const NeighborsClassifier& self) {
        const TuningCurve& curve = self.tuning_curve();
        return std::tuple(to_array(curve.candidates), to_array(curve.errors), curve.n_held_out);
      });
  bind_weighted(module);
  bind_local(module);
}

}  // namespace rpensemble::bindings
