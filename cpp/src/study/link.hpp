#pragma once

#include <vector>

#include "format/record.hpp"

namespace rpensemble::detail {

enum class ScoreKind : std::uint8_t {
  vote_shares,
  probabilities,
  log_odds,  ///< including the classes' frequencies
  margins,   ///< on any scale, and as if the classes were equally frequent
};

/// Brings a learner's scores, of any kind and confidence, to evidence on a common scale of log
/// likelihood ratios: (u - center) / scale, where u is the score if that is logarithmic, and
/// otherwise log(score / baseline + pseudocount).
struct Link {
  static Link read(const Record& family, Index n_outputs);
  void store(Record& family) const;

  void apply(const double* scores, double* evidence) const;

  bool logarithmic = false;
  std::vector<double> baseline;
  double pseudocount = 0;
  std::vector<double> center;
  double scale = 1;
  /// If positive, evidence further than about this behind the leading output grows only as its
  /// logarithm. Linear and quadratic scores have no bound, and outliers would otherwise decide.
  double damping = 0;
};

}  // namespace rpensemble::detail
