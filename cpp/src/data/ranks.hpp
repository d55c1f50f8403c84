#pragma once

#include <span>
#include <utility>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

/// Replaces values by the normal quantiles of their ranks (van der Waerden's scores). One thread
/// may use it at a time.
class RankScorer {
 public:
  /// Ties share their quantiles, and NaN becomes 0, which is their mean.
  void operator()(std::span<double> values);

 private:
  const std::vector<double>& quantiles(Index n);

  std::vector<std::pair<double, Index>> sorted_;
  /// By the number of values.
  std::vector<std::vector<double>> quantiles_;
};

}  // namespace rpensemble::detail
