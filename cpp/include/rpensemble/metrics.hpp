#pragma once

#include <string>
#include <vector>

namespace rpensemble {

/// An estimate and its 95% interval.
struct Interval {
  double estimate = 0;
  double lower = 0;
  double upper = 0;
};

struct Metric : Interval {
  std::string name;
  /// Its value for a model that ignores the features.
  double chance = 0;
};

/// What a model says of some rows.
struct Predictions {
  /// rows x classes
  std::vector<double> proba;
  /// The class given to each row. Left empty, it is the most probable.
  std::vector<int> labels;
};

/// The interval of `evaluate` for each of some shares of held-out rows, which have these groups.
std::vector<Interval> share_intervals(const std::vector<double>& shares,
                                      const std::vector<int>& groups);

}  // namespace rpensemble
