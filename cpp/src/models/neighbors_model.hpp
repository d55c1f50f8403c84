#pragma once

#include "models/model.hpp"
#include "neighbors/neighborhood.hpp"

namespace rpensemble::detail {

/// The state behind a NeighborsClassifier.
struct NeighborsModel : Model {
  using Model::Model;
  NeighborsModel(const Description& description, const Record& model)
      : Model(description),
        neighborhood(model.child("neighborhood", "neighborhood"), n_features, n_classes) {
    const Record& record = model.child("neighborhood");
    curve.candidates = record.list<double>("candidates");
    curve.errors = record.list<double>("errors", std::ssize(curve.candidates));
    curve.n_held_out = record.value<Index>("n_held_out");
  }

  /// The model's record, with what both kinds hold.
  Record start_record() const {
    Record rows = neighborhood.record();
    rows.set("candidates", curve.candidates).set("errors", curve.errors);
    rows.set("n_held_out", curve.n_held_out);
    Record model{std::string(kind())};
    model.set("neighborhood", std::move(rows));
    return model;
  }

  Neighborhood neighborhood;
  TuningCurve curve;
};

}  // namespace rpensemble::detail
