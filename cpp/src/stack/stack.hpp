#pragma once

#include <optional>
#include <vector>

#include "rpensemble/projection_ensemble.hpp"
#include "stack/link.hpp"
#include "stack/reference.hpp"
#include "transform/transform.hpp"

namespace rpensemble::detail {

/// A projection ensemble, or one of the other learners.
SharedScorer read_any_scorer(const Record& record, const ScorerShape& shape);

struct FittedFamily {
  std::shared_ptr<const Transform> transform;
  SharedScorer scorer;
  Link link;
  double weight = 1;
};

/// Fitted families and the rule that combines them: all that an ensemble model predicts from.
struct Stack {
  static Stack read(const Record& record, Index n_columns, Index n_classes);
  [[nodiscard]] Record record() const;

  [[nodiscard]] Index n_classes() const { return std::ssize(offsets); }
  /// Each family's part in the combination; they sum to 1.
  [[nodiscard]] std::vector<double> shares() const;
  /// One row's log probabilities, before the costs and up to a constant, from its scores
  /// [family][class], which it overwrites. Only without vote_weights.
  void to_logits(double* scores, double* logits) const;
  /// The same as probabilities, under either rule.
  void to_proba(double* scores, double* proba) const;

  std::vector<FittedFamily> families;
  std::vector<double> offsets;
  /// They multiply the probabilities.
  std::vector<double> costs;
  /// If given, the probabilities are the one family's shares of the votes, times these.
  std::vector<double> vote_weights;
  /// Models of format version 1 have none.
  std::shared_ptr<const Reference> reference;
  std::optional<CrossFit> cross_fit;
};

}  // namespace rpensemble::detail
