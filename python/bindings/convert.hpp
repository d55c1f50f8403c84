// Between Python's arrays and objects and the library's types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>
#include <vector>

#include "gil.hpp"
#include "rpensemble/rpensemble.hpp"

namespace rpensemble::bindings {

using namespace nb::literals;

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using NumPyArray = nb::ndarray<nb::numpy, T>;

template <class T>
std::vector<T> to_vector(const Vector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// Hands the values to NumPy without a copy.
template <class T>
NumPyArray<T> to_array(std::vector<T> values, const std::vector<Index>& shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  T* data = owned->data();
  const nb::capsule owner(owned.release(), [](void* pointer) noexcept {
    delete static_cast<std::vector<T>*>(pointer);
  });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return NumPyArray<T>(data, sizes.size(), sizes.data(), owner);
}

template <class T>
NumPyArray<T> to_array(std::vector<T> values) {
  const Index size = std::ssize(values);
  return to_array(std::move(values), {size});
}

template <class T>
NumPyArray<T> to_array(Array<T> values) {
  return to_array<T>(std::move(static_cast<std::vector<T>&>(values)), values.shape);
}

/// A const method of a model as one that runs without the GIL, and returns an array.
template <class Model, class Result, class... Arguments>
auto as_array(Result (Model::*method)(Arguments...) const) {
  return [method](const Model& self, Arguments... arguments) {
    return to_array(without_gil([&] { return (self.*method)(arguments...); }));
  };
}

/// A field as a method that returns a copy of it as an array.
template <class Report, class Values>
auto copy_of(Values Report::* field) {
  return [field](const Report& self) { return to_array(self.*field); };
}

/// With the fields that the options of every classifier have.
template <class Options>
nb::class_<Options> bind_shared_options(nb::module_& module, const char* name) {
  return nb::class_<Options>(module, name)
      .def(nb::init<>())
      .def_rw("class_weight", &Options::class_weight)
      .def_rw("cv", &Options::cv)
      .def_rw("seed", &Options::seed);
}

/// A copy of dense rows.
inline NumPyArray<double> to_array(const MatrixView& X) {
  std::vector<double> values(X.n_rows * X.n_columns);
  for (Index at = 0; at < std::ssize(values); ++at)
    values[at] = X.at(at / X.n_columns, at % X.n_columns);
  return to_array(std::move(values), {X.n_rows, X.n_columns});
}

void bind_common(nb::module_& module);
void bind_ensembles(nb::module_& module);
void bind_inference(nb::module_& module);
void bind_neighbors(nb::module_& module);

}  // namespace rpensemble::bindings
