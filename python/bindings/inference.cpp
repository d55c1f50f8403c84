#include "convert.hpp"

namespace rpensemble::bindings {
namespace {

template <class Options>
void bind_signal_strengths(nb::module_& module) {
  using Function = std::vector<double> (*)(const TrainingData&, const Labelings&, const Options&,
                                           const Execution&);
  module.def("signal_strengths", static_cast<Function>(signal_strengths),
             nb::call_guard<Unlocked>());
}

/// From a Python function of a list of folds, or None.
template <class Result>
std::function<Result(const std::vector<Fold>&)> of_folds(const nb::object& function) {
  if (function.is_none()) return nullptr;
  return [shared = share(function)](const std::vector<Fold>& folds) {
    return with_gil(
        [&] { return nb::cast<Result>((*shared)(nb::cast(folds, nb::rv_policy::copy))); });
  };
}

Evaluation evaluate_functions(const TrainingData& data, const std::string& name,
                              const nb::object& fit_and_predict, const nb::object& strengths,
                              Index n_at_once, std::optional<Index> n_permutations,
                              std::uint64_t seed, const Execution& execution) {
  const Procedure procedure = {name, of_folds<std::vector<Predictions>>(fit_and_predict),
                               of_folds<std::vector<double>>(strengths), n_at_once};
  return without_gil([&] { return evaluate(data, procedure, {n_permutations, seed}, execution); });
}

void bind_evidence(nb::module_& module) {
  nb::class_<Fold>(module, "Fold")
      .def("train", copy_of<Fold, std::vector<std::int32_t>>(&Fold::train))
      .def("test", copy_of<Fold, std::vector<std::int32_t>>(&Fold::test))
      .def("y", copy_of(&Fold::y))
      .def("groups", copy_of(&Fold::groups))
      .def_ro("is_permuted", &Fold::is_permuted);
  const auto make = [](Predictions* self, const Vector<double>& proba, const Vector<int>& labels) {
    new (self) Predictions{to_vector(proba), to_vector(labels)};
  };
  nb::class_<Predictions>(module, "Predictions").def("__init__", make, "proba"_a, "labels"_a);
  nb::class_<Interval>(module, "Interval")
      .def_ro("estimate", &Interval::estimate)
      .def_ro("lower", &Interval::lower)
      .def_ro("upper", &Interval::upper);
  nb::class_<Metric, Interval>(module, "Metric")
      .def_ro("name", &Metric::name)
      .def_ro("chance", &Metric::chance);
  nb::class_<PermutationTest>(module, "PermutationTest")
      .def_ro("statistic", &PermutationTest::statistic)
      .def_ro("observed", &PermutationTest::observed)
      .def_ro("permuted", &PermutationTest::permuted)
      .def_ro("p_value", &PermutationTest::p_value);
  nb::class_<Evaluation>(module, "Evaluation")
      .def_ro("metrics", &Evaluation::metrics)
      .def("proba", copy_of(&Evaluation::proba))
      .def_ro("predicted", &Evaluation::predicted)
      .def_ro("groups", &Evaluation::groups)
      .def_ro("pools", &Evaluation::pools)
      .def_ro("permutations", &Evaluation::permutations)
      .def_ro("method", &Evaluation::method)
      .def_ro("notes", &Evaluation::notes);
  module.def("evaluate", evaluate_functions, "data"_a, "name"_a, "fit_and_predict"_a,
             "strengths"_a.none(), "n_at_once"_a, "n_permutations"_a.none(), "seed"_a,
             "execution"_a);
  module.def("share_intervals", share_intervals);
}

}  // namespace

void bind_inference(nb::module_& module) {
  bind_signal_strengths<AutoProjectionOptions>(module);
  bind_signal_strengths<RandomProjectionOptions>(module);
  bind_evidence(module);
  nb::class_<Signature>(module, "Signature")
      .def_ro("support", &Signature::support)
      .def("q_values", copy_of(&Signature::q_values))
      .def("effects", copy_of(&Signature::effects))
      .def("stability", copy_of(&Signature::stability))
      .def("p_values", copy_of(&Signature::p_values))
      .def("depths", copy_of(&Signature::depths))
      .def_ro("notes", &Signature::notes);
  const auto find = [](const TrainingData& data, double fdr, std::uint64_t seed,
                       std::optional<bool> normalize, const Execution& execution) {
    return without_gil([&] { return find_signature(data, {fdr, seed, normalize}, execution); });
  };
  module.def("find_signature", find, "data"_a, "fdr"_a, "seed"_a, "normalize"_a.none(),
             "execution"_a);
}

}  // namespace rpensemble::bindings
