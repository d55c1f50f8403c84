// Dividing and thinning make rows of unlike depths alike only if they follow a model. A background,
// or reads that can no longer be counted, break it, but in the same way for features that are about
// as abundant. Most of those are idle, so they show what depth alone does.
#pragma once

#include "data/columns.hpp"
#include "inference/f_tests.hpp"

namespace rpensemble::detail {

/// The faintest columns come first in this order.
struct Abundance {
  Abundance() = default;
  explicit Abundance(std::span<const double> cells);
  bool operator<(const Abundance& other) const {
    return std::pair(prevalence, size) < std::pair(other.prevalence, other.size);
  }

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

/// Weakens the tests of adjacent columns by as much as depth may have strengthened them. Two things
/// show that: how each column follows the depth within the levels, and how far those of like
/// abundance are too strong for chance (genomic control; Devlin and Roeder, 1999).
void discount_depth(Resampling::Tests& tests, std::span<const float> columns,
                    const std::vector<Abundance>& abundances, const std::vector<double>& log_depths,
                    const Contrasts& contrasts);

}  // namespace rpensemble::detail
