#pragma once

#include "models/model.hpp"
#include "neighbors/neighborhood.hpp"

namespace rpensemble::detail {

/// The state behind a NeighborsClassifier.
struct NeighborsModel : Model {
  void write_neighborhood(Writer& archive) const {
    archive(neighborhood, curve.candidates, curve.errors, curve.n_held_out);
  }

  void read_neighborhood(Reader& archive) {
    archive(neighborhood, curve.candidates, curve.errors, curve.n_held_out);
    require_stored(neighborhood.scaler.n_columns() == n_features &&
                       neighborhood.n_classes() == n_classes &&
                       curve.candidates.size() == curve.errors.size(),
                   "size of the training rows");
  }

  Neighborhood neighborhood;
  TuningCurve curve;
};

}  // namespace rpensemble::detail
