#pragma once

#include <optional>
#include <vector>

#include "learners/scorer.hpp"
#include "rpensemble/projection_ensemble.hpp"
#include "stack/reference.hpp"
#include "transform/transform.hpp"

namespace rpensemble::detail {

struct FittedFamily {
  std::shared_ptr<const Transform> transform;
  SharedScorer scorer;
  Link link;
  double weight = 1;
};

/// Fitted families and the rule that combines them: all that an ensemble model predicts from.
struct Stack {
  static Stack read(const Record& record, Index n_columns, Index n_outputs);
  Record record() const;

  Index n_outputs() const { return std::ssize(offsets); }
  /// Each family's part in the combination; they sum to 1.
  std::vector<double> shares() const;
  /// One row's outputs from its scores [family][output], which it overwrites.
  void to_outputs(double* scores, double* outputs) const;
  /// The same as a prediction.
  void to_prediction(double* scores, double* prediction) const;

  std::vector<FittedFamily> families;
  std::vector<double> offsets;
  SharedResponse response;
  /// If given, the prediction is the one family's shares of the votes, times these.
  std::vector<double> vote_weights;
  /// Models of format version 1 have none.
  std::shared_ptr<const Reference> reference;
  std::optional<CrossFit> cross_fit;
};

}  // namespace rpensemble::detail
