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

  /// Of some rows, which have to include every class.
  Labels(const Labels& all, std::span<const std::int32_t> rows);

  [[nodiscard]] Index n_rows() const { return std::ssize(y); }
  [[nodiscard]] Index n_classes() const { return std::ssize(counts); }

  /// The groups, or without groups the rows.
  [[nodiscard]] Index n_groups() const;
  [[nodiscard]] Index group_of(Index row) const { return groups.empty() ? row : groups[row]; }
  [[nodiscard]] std::vector<double> frequencies() const;

  void set_groups(std::span<const std::int32_t> names);

  /// The cost of misclassifying each class, scaled so that the largest is 1.
  [[nodiscard]] std::vector<double> costs(const ClassWeight& weight) const;

  std::vector<int> y;
  std::vector<Index> counts;
  /// Renumbered from 0 in order of appearance; empty if no two rows share a group.
  std::vector<std::int32_t> groups;
};

/// The first of the largest values.
Index first_largest(std::span<const double> values);

/// Scales non-negative votes to sum to 1. Votes that tie for the lead but for rounding become
/// equal.
void normalise_votes(std::span<double> votes);

}  // namespace rpensemble::detail
