// Data, execution, errors and what every classifier has.
#include <algorithm>

#include "convert.hpp"

namespace rpensemble::bindings {
namespace {

template <class T>
using Matrix = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;

template <class T>
void view_dense(MatrixView* self, const Matrix<T>& X) {
  new (self) MatrixView(X.data(), static_cast<Index>(X.shape(0)), static_cast<Index>(X.shape(1)),
                        X.stride(0), X.stride(1));
}

void view_sparse(MatrixView* self, const Vector<double>& values,
                 const Vector<std::int32_t>& indices, const Vector<Index>& starts,
                 Index n_columns) {
  const auto n_rows = static_cast<Index>(starts.size()) - 1;
  const auto n_stored = static_cast<Index>(std::min(values.size(), indices.size()));
  const auto is_past = [=](Index start) { return start > n_stored; };
  if (n_rows < 0 || std::any_of(starts.data(), starts.data() + n_rows + 1, is_past)) {
    throw InvalidArgument("The sparse matrix points past its values. Pass a valid CSR matrix.");
  }
  new (self) MatrixView(
      MatrixView::sparse_rows(values.data(), indices.data(), starts.data(), n_rows, n_columns));
}

nb::bytes to_bytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }
std::string_view to_view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void make_execution(Execution* self, int n_threads, const nb::object& progress,
                    const nb::object& remote_search) {
  // A Python exception, Ctrl-C's too, passes through the library and stops its work.
  const auto on_progress = [report = share(progress)](double done) {
    return with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!report->is_none()) (*report)(done);
      return true;
    });
  };
  new (self) Execution{n_threads, on_progress};
  if (remote_search.is_none()) return;
  self->remote_search = [search = share(remote_search)](const std::string& request) {
    return with_gil([&] {
      std::vector<std::string> answers;
      for (const nb::handle answer : (*search)(to_bytes(request))) {
        answers.emplace_back(to_view(nb::cast<nb::bytes>(answer)));
      }
      return answers;
    });
  };
}

template <class Call>
auto using_file(const std::filesystem::path& path, const Call& call) {
  try {
    return without_gil(call);
  } catch (const std::filesystem::filesystem_error& error) {
    // OSError picks its subclass, such as FileNotFoundError, from the number.
    // Unlike Windows' own codes, the portable one has a message that is always ASCII.
    const std::error_condition cause = error.code().default_error_condition();
    const nb::tuple arguments =
        nb::make_tuple(cause.value(), cause.message(), nb::str(nb::cast(path)));
    PyErr_SetObject(PyExc_OSError, arguments.ptr());
    throw nb::python_error();
  }
}

void bind_data(nb::module_& module) {
  nb::class_<MatrixView>(module, "MatrixView")
      .def("__init__", view_dense<double>, "X"_a.noconvert(), nb::keep_alive<1, 2>())
      .def("__init__", view_dense<float>, "X"_a.noconvert(), nb::keep_alive<1, 2>())
      .def("__init__", view_sparse, "values"_a.noconvert(), "indices"_a.noconvert(),
           "starts"_a.noconvert(), "n_columns"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
           nb::keep_alive<1, 4>());

  const auto make_data = [](TrainingData* self, const MatrixView& X, const Vector<int>& y,
                            const Vector<int>& groups) {
    new (self) TrainingData(X, to_vector(y));
    self->groups = to_vector(groups);
  };
  nb::class_<TrainingData>(module, "TrainingData")
      .def("__init__", make_data, "X"_a, "y"_a, "groups"_a, nb::keep_alive<1, 2>())
      .def_rw("class_names", &TrainingData::class_names)
      .def_rw("feature_names", &TrainingData::feature_names);

  const auto add_split = [](CrossValidation& self, const Vector<int>& train,
                            const Vector<int>& test) {
    self.splits.push_back({to_vector(train), to_vector(test)});
  };
  nb::class_<CrossValidation>(module, "CrossValidation")
      .def(nb::init<>())
      .def_rw("n_folds", &CrossValidation::n_folds)
      .def("add_split", add_split, "train"_a, "test"_a);

  nb::class_<ClassWeight>(module, "ClassWeight")
      .def(nb::init<>())
      .def_rw("balanced", &ClassWeight::balanced)
      .def_rw("costs", &ClassWeight::costs);

  nb::enum_<Scaling>(module, "Scaling")
      .value("none", Scaling::none)
      .value("standard", Scaling::standard)
      .value("robust", Scaling::robust);

  nb::class_<Execution>(module, "Execution")
      .def("__init__", make_execution, "n_threads"_a, "progress"_a = nb::none(),
           "remote_search"_a = nb::none());
}

void bind_classifier(nb::module_& module) {
  nb::class_<Classifier>(module, "Classifier")
      .def_prop_ro("kind", &Classifier::kind)
      .def_prop_ro("n_classes", &Classifier::n_classes)
      .def_prop_ro("n_features", &Classifier::n_features)
      .def_prop_ro("class_names", &Classifier::class_names)
      .def_prop_ro("feature_names", &Classifier::feature_names)
      .def("predict_proba", as_array(&Classifier::predict_proba))
      .def("predict", as_array(&Classifier::predict))
      .def("save",
           [](const Classifier& self, const std::filesystem::path& path,
              const std::string& annotation) {
             using_file(path, [&] { self.save(path, annotation); });
           })
      .def("serialize", [](const Classifier& self) {
        return to_bytes(without_gil([&] { return self.serialize(); }));
      });

  module.def("deserialize", [](const nb::bytes& bytes) {
    return without_gil([view = to_view(bytes)] { return deserialize(view); });
  });
  module.def("load", [](const std::filesystem::path& path) {
    std::string annotation;
    const Classifier model = using_file(path, [&] { return load(path, &annotation); });
    return std::pair(model, to_bytes(annotation));
  });
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<const TrainingData&, const Execution&>(), nb::keep_alive<1, 2>(),
           nb::call_guard<Unlocked>())
      .def("search_part", [](const Worker& self, const nb::bytes& request, Index part,
                             Index n_parts, const Execution& execution) {
        return to_bytes(without_gil([&, view = to_view(request)] {
          return self.search_part(view, part, n_parts, execution);
        }));
      });
}

}  // namespace

void bind_common(nb::module_& module) {
  const nb::exception<ModelFileError> error(module, "ModelFileError", PyExc_ValueError);
  bind_data(module);
  bind_classifier(module);
  module.def("limit_threads", limit_threads);
  module.def("build_info", [] {
    const BuildInfo info = build_info();
    nb::dict result;
    result["version"] = info.version;
    result["compiler"] = info.compiler;
    result["simd"] = info.simd;
    result["simd_available"] = info.simd_available;
    result["lanes"] = info.lanes;
    result["n_threads"] = info.n_threads;
    result["threads"] = info.threads;
    return result;
  });
}

}  // namespace rpensemble::bindings
