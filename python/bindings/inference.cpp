#include "convert.hpp"

namespace rpensemble::bindings {
namespace {

template <class Options>
void bind_signal_strengths(nb::module_& module) {
  module.def("signal_strengths", [](const TrainingData& data, const Labelings& labelings,
                                    const Options& options, const Execution& execution) {
    return to_array(
        without_gil([&] { return signal_strengths(data, labelings, options, execution); }));
  });
}

}  // namespace

void bind_inference(nb::module_& module) {
  bind_signal_strengths<AutoProjectionOptions>(module);
  bind_signal_strengths<RandomProjectionOptions>(module);
  module.def("find_originals", [](const TrainingData& data, const Execution& execution) {
    return to_array(without_gil([&] { return find_originals(data, execution); }));
  });

  nb::class_<Signature>(module, "Signature")
      .def_ro("support", &Signature::support)
      .def("q_values", [](const Signature& self) { return to_array(self.q_values); })
      .def("effects", [](const Signature& self) { return to_array(self.effects); })
      .def("stability", [](const Signature& self) { return to_array(self.stability); });
  module.def("find_signature", [](const TrainingData& data, double fdr, std::uint64_t seed,
                                  const Execution& execution) {
    return without_gil([&] { return find_signature(data, {fdr, seed}, execution); });
  });
}

}  // namespace rpensemble::bindings
