// Learners that see a row only through its inner products with the reference rows, and its length.
#pragma once

#include "algebra/gram.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {

/// As ReferenceFeatures::multiply writes them.
struct Products {
  const float* values;
  const float* squares;
  Index n_rows;
  const ReferenceFeatures& reference;

  const float* row(Index i) const { return values + i * reference.stride; }
};

class ProductScorer : public Scorer {
 public:
  explicit ProductScorer(const ScorerShape& shape) : shape_(shape) {
    require_stored(shape.n_reference_rows > 0, "reference rows");
  }

  virtual void evaluate(const Products& products, const ScoreTable& out) const = 0;
  /// For the first row: the slopes of each output in its products and, in a last column, in
  /// its square.
  virtual Eigen::MatrixXd gradients(const Products& products) const = 0;

  Reads reads() const final { return {.products = true}; }
  double nanoseconds() const final;
  void score(const Tile& tile, const ScoreTable& out, Job& job) const final;
  /// By integrating the gradient along the line from each background to the row.
  std::vector<double> attribute(const Comparison& comparison, Job& job) const final;

 protected:
  ScorerShape shape_;
};

/// The reference rows that a split trains on, and their places among all the reference rows.
struct TrainedReference {
  TrainedReference(const TrainingSet& set, Index split);

  Rows rows;
  Rows places;
};

}  // namespace rpensemble::detail
