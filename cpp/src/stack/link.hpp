#pragma once

#include <vector>

#include "learners/learner.hpp"

namespace rpensemble::detail {

/// Brings a learner's scores, of any kind and confidence, to evidence on a common scale of log
/// likelihood ratios: (u - center) / scale, where u is the score if that is logarithmic, and
/// otherwise log(score / baseline + pseudocount).
struct Link {
  /// Scales the median margin of the covered rows to 1. No label is used.
  static Link fit(ScoreKind kind, const HeldOut& scores, const Labels& labels);
  static Link read(const Record& family, Index n_classes);
  void store(Record& family) const;

  void apply(const double* scores, double* evidence) const;

  bool logarithmic = false;
  std::vector<double> baseline;
  double pseudocount = 0;
  std::vector<double> center;
  double scale = 1;
  /// If positive, evidence further than about this behind the leading class grows only as its
  /// logarithm. Linear and quadratic scores have no bound, and outliers would otherwise decide.
  double damping = 0;
};

}  // namespace rpensemble::detail
