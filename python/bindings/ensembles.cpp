#include "convert.hpp"

namespace rpensemble::bindings {
namespace {

/// Any Python object with a `predict` method.
struct PythonFitted : FittedBase {
  explicit PythonFitted(nb::object fitted) : object(share(std::move(fitted))) {}

  std::vector<int> predict(const MatrixView& Z) const override {
    return with_gil(
        [&] { return to_vector(nb::cast<Vector<int>>(object->attr("predict")(to_array(Z)))); });
  }

  SharedObject object;
};

/// A Python function from (Z, y) to such an object.
struct PythonBase : CustomBase {
  explicit PythonBase(nb::object fit_function) : function(share(std::move(fit_function))) {}

  std::shared_ptr<FittedBase> fit(const MatrixView& Z, const std::vector<int>& y) const override {
    return with_gil(
        [&] { return std::make_shared<PythonFitted>((*function)(to_array(Z), to_array(y))); });
  }

  SharedObject function;
};

void bind_options(nb::module_& module) {
  nb::enum_<ErrorEstimate>(module, "ErrorEstimate")
      .value("automatic", ErrorEstimate::automatic)
      .value("resubstitution", ErrorEstimate::resubstitution)
      .value("leave_one_out", ErrorEstimate::leave_one_out)
      .value("split", ErrorEstimate::split);
  nb::enum_<BlockWeights>(module, "BlockWeights")
      .value("uniform", BlockWeights::uniform)
      .value("error", BlockWeights::error);
  nb::enum_<Threshold>(module, "Threshold")
      .value("cross_fit", Threshold::cross_fit)
      .value("empirical", Threshold::empirical)
      .value("fixed", Threshold::fixed);

  nb::class_<BaseChoice>(module, "BaseChoice")
      .def(nb::init<std::string>())
      .def("__init__", [](BaseChoice* self, const nb::callable& fit) {
        new (self) BaseChoice(std::make_shared<PythonBase>(fit));
      });

  using Options = RandomProjectionOptions;
  bind_shared_options<Options>(module, "RandomProjectionOptions")
      .def_rw("base", &Options::base)
      .def_rw("n_components", &Options::n_components)
      .def_rw("n_blocks", &Options::n_blocks)
      .def_rw("block_size", &Options::block_size)
      .def_rw("projection", &Options::projection)
      .def_rw("n_active", &Options::n_active)
      .def_rw("n_rounds", &Options::n_rounds)
      .def_rw("error", &Options::error)
      .def_rw("validation_fraction", &Options::validation_fraction)
      .def_rw("n_neighbors", &Options::n_neighbors)
      .def_rw("block_weights", &Options::block_weights)
      .def_rw("shrinkage", &Options::shrinkage)
      .def_rw("threshold", &Options::threshold)
      .def_rw("vote_weights", &Options::vote_weights)
      .def_rw("scaling", &Options::scaling);

  bind_shared_options<AutoProjectionOptions>(module, "AutoProjectionOptions")
      .def_rw("effort", &AutoProjectionOptions::effort)
      .def_rw("max_features", &AutoProjectionOptions::max_features);
}

void bind_reports(nb::module_& module) {
  nb::class_<CrossFit>(module, "CrossFit")
      .def("proba", copy_of(&CrossFit::proba))
      .def_ro("error", &CrossFit::error)
      .def_ro("error_se", &CrossFit::error_se);
  nb::class_<Trial>(module, "Trial")
      .def_ro("base_index", &Trial::base_index)
      .def_ro("base", &Trial::base)
      .def_ro("n_components", &Trial::n_components)
      .def_ro("cv_error", &Trial::cv_error)
      .def("block_errors", copy_of(&Trial::block_errors));
  nb::class_<FamilyReport>(module, "FamilyReport")
      .def_ro("name", &FamilyReport::name)
      .def_ro("error", &FamilyReport::error)
      .def_ro("weight", &FamilyReport::weight);
}

void bind_random_projection(nb::module_& module) {
  using Model = RandomProjectionClassifier;
  const auto unlocked = nb::call_guard<Unlocked>();
  nb::class_<Model, ProjectionEnsemble>(module, "RandomProjectionClassifier")
      .def(nb::init<const Classifier&>())
      .def_static("fit", &Model::fit, unlocked)
      .def("grow", &Model::grow, unlocked)
      .def("vote_fractions", as_array(&Model::vote_fractions), "X"_a, "n_blocks"_a.none(),
           "execution"_a)
      .def("proba_from_votes",
           [](const Model& self, const Vector<double>& shares) {
             return to_array(self.proba_from_votes(to_vector(shares)));
           })
      .def("trials", &Model::trials, nb::rv_policy::copy)
      .def("chosen", &Model::chosen, nb::rv_policy::copy)
      .def("threshold", as_array(&Model::threshold))
      .def("center", as_array(&Model::center))
      .def("scale", as_array(&Model::scale))
      .def("projections", as_array(&Model::projections))
      .def("classify_projected", as_array(&Model::classify_projected))
      .def("custom_members",
           [](const Model& self) {
             nb::list objects;
             for (const auto& member : self.custom_members()) {
               objects.append(*static_cast<const PythonFitted&>(*member).object);
             }
             return objects;
           })
      .def("with_custom_members", [](const Model& self, const nb::list& objects) {
        std::vector<std::shared_ptr<FittedBase>> members;
        for (const nb::handle object : objects) {
          members.push_back(std::make_shared<PythonFitted>(nb::borrow(object)));
        }
        return self.with_custom_members(members);
      });

  module.def("score_projections", [](const TrainingData& data, const MatrixView& projections,
                                     Index d, const RandomProjectionOptions& options,
                                     const Execution& execution) {
    return to_array(
        without_gil([&] { return score_projections(data, projections, d, options, execution); }));
  });
}

}  // namespace

void bind_ensembles(nb::module_& module) {
  bind_options(module);
  bind_reports(module);
  nb::class_<ProjectionEnsemble, Classifier>(module, "ProjectionEnsemble")
      .def("feature_importances", as_array(&ProjectionEnsemble::feature_importances))
      .def("explain",
           [](const ProjectionEnsemble& self, const MatrixView& X, const Execution& execution) {
             Explanation found = without_gil([&] { return self.explain(X, execution); });
             return std::pair(to_array(std::move(found.values)),
                              to_array(std::move(found.base_values)));
           })
      .def("notes", &ProjectionEnsemble::notes)
      .def("typicality", as_array(&ProjectionEnsemble::typicality))
      .def("cross_fit", &ProjectionEnsemble::cross_fit, nb::rv_policy::copy);
  bind_random_projection(module);
  nb::class_<AutoProjectionClassifier, ProjectionEnsemble>(module, "AutoProjectionClassifier")
      .def(nb::init<const Classifier&>())
      .def_static("fit", &AutoProjectionClassifier::fit, nb::call_guard<Unlocked>())
      .def("support", &AutoProjectionClassifier::support)
      .def("families", &AutoProjectionClassifier::families, nb::rv_policy::copy);
}

}  // namespace rpensemble::bindings
