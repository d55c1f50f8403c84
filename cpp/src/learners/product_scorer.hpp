// Learners that see a row only through its inner products with the reference rows, and its length.
#pragma once

#include "algebra/gram.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {

/// The mean products of the reference rows with each other, made once for a set of features.
const RowMatrix& reference_gram(const TrainingSet& set, Job& job);

/// As ReferenceFeatures::multiply writes them.
struct Products {
  const float* values;
  const float* squares;
  Index n_rows;
  const ReferenceFeatures& reference;

  [[nodiscard]] const float* row(Index i) const { return values + i * reference.stride; }
};

class ProductScorer : public Scorer {
 public:
  explicit ProductScorer(const ScorerShape& shape) : shape_(shape) {}

  virtual void evaluate(const Products& products, const ScoreTable& out) const = 0;
  /// For the first row: the slopes of each class's score in its products and, in a last column, in
  /// its square.
  [[nodiscard]] virtual Eigen::MatrixXd gradients(const Products& products) const = 0;

  [[nodiscard]] Reads reads() const final { return {.products = true}; }
  [[nodiscard]] double nanoseconds() const final;
  void score(const Tile& tile, const ScoreTable& out, Job& job) const final;
  /// By integrating the gradient along the line from each background to the row.
  [[nodiscard]] std::vector<double> attribute(const Comparison& comparison, Job& job) const final;

 protected:
  ScorerShape shape_;
};

/// Fits a scorer to the reference rows at these places, which have these labels.
using FitToReference = std::function<std::shared_ptr<const ProductScorer>(
    const ScorerShape&, const Rows& places, const std::vector<int>& y, Job&)>;

LearnerFit cross_fit_products(const TrainingSet& set, const FitToReference& fit, Job& job);

}  // namespace rpensemble::detail
