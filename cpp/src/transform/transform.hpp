#pragma once

#include <memory>
#include <vector>

#include "data/scaler.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {

/// From the caller's rows to the features that a learner sees: a Scaler reads the columns, and each
/// step then changes the features in place. Feature f always stands for the scaler's column f.
struct Transform {
  static std::shared_ptr<const Transform> read(const Record& record, Index n_columns);
  Record record() const;

  Index n_features() const { return scaler->n_features(); }
  bool is_cellwise() const;
  /// Only some features, in ascending order, of a cellwise transform.
  Transform for_features(std::span<const std::int32_t> features) const;

  /// Writes rows x features.
  void apply(const MatrixView& X, float* out) const;
  void apply(const MatrixView& X, float* out, Job& job) const;
  void apply_steps(const FeatureRows& rows) const;

  /// Several transforms may share one.
  std::shared_ptr<const Scaler> scaler;
  std::vector<SharedStep> steps;
};

/// A transform to be fitted.
struct TransformChoice {
  std::shared_ptr<const Scaler> scaler;
  std::vector<StepChoice> steps;
};

/// Rows that are best transformed together: few enough to stay in cache from step to step.
Index rows_per_strip(Index n_features);

/// Applies a step in parallel.
void apply_step(const Step& step, const FeatureRows& rows, Job& job);

}  // namespace rpensemble::detail
