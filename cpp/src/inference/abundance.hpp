// Dividing and thinning make rows of unlike depths alike only if they follow a model. A background,
// or reads that can no longer be counted, break it, but in the same way for features that are about
// as abundant. Most of those are idle, so they show what depth alone does.
#pragma once

#include "data/columns.hpp"
#include "inference/f_tests.hpp"

namespace rpensemble::detail {

/// What is left to fear of the depth once the rows are normalised.
struct Confounder {
  /// Or the logarithms of how much the rows detect. Empty if there is nothing to fear.
  std::vector<double> log_depths;
  /// Whether the levels differ in those by more than chance.
  bool is_clear = false;
};

struct Abundance {
  Abundance() = default;
  explicit Abundance(std::span<const double> cells);

  /// The share of the cells that are positive.
  double prevalence = 0;
  /// The square of their mean root.
  double size = 0;
};

/// From rows x pools of ratios to a typical row, the rows' depths in the pools that do not differ
/// between the levels. The others would move the depths of a whole level, and every idle feature
/// would then seem to have changed the other way.
std::vector<double> depths_from_idle_pools(const RowMatrix& ratios, const Contrasts& contrasts,
                                           Job& job);

/// Divides each cell by the depth that its row shows in columns of like abundance.
OwnedMatrix divide_by_abundance(const OwnedMatrix& table, const Rows& exempt,
                                const Contrasts& contrasts, Job& job);

/// For the tests of adjacent columns, how many times too large depth may have made each statistic.
/// Two things show that: how a column follows the depth within the levels, and how far those of
/// like abundance are too strong for chance (genomic control; Devlin and Roeder, 1999).
Eigen::ArrayXd find_inflations(const Resampling::Tests& tests, std::span<const float> columns,
                               const std::vector<Abundance>& abundances,
                               const Confounder& confounder, const Contrasts& contrasts, Job& job);
void deflate(Resampling::Tests& tests, const Eigen::ArrayXd& inflations);

}  // namespace rpensemble::detail
