#pragma once

#include <span>
#include <vector>

#include "rpensemble/training_data.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

constexpr Index kMostClasses = 1000;
/// Votes this close, in relative terms, differ only by rounding.
constexpr double kVoteTolerance = 1e-12;

/// The checked labels of training data.
struct Labels {
  /// Checks all of the data, X too.
  Labels(const TrainingData& data, bool allow_nan, Job& job);

  [[nodiscard]] Index n_rows() const { return std::ssize(y); }
  [[nodiscard]] Index n_classes() const { return std::ssize(counts); }

  /// The cost of misclassifying each class, scaled so that the largest is 1.
  [[nodiscard]] std::vector<double> costs(const ClassWeight& weight) const;

  std::span<const int> y;
  std::vector<Index> counts;
  /// Renumbered from 0 in order of appearance; empty without groups.
  std::vector<std::int32_t> groups;
};

/// The first of the largest values.
Index first_largest(std::span<const double> values);

/// Scales non-negative votes to sum to 1. Votes that tie for the lead but for rounding become
/// equal.
void normalise_votes(std::span<double> votes);

}  // namespace rpensemble::detail
