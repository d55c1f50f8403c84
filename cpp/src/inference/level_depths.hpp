// How the levels differ in their rows' depths.
#pragma once

#include "data/depth.hpp"
#include "inference/contrasts.hpp"

namespace rpensemble::detail {

struct LevelDepths {
  LevelDepths(const std::vector<double>& depths, const Contrasts& contrasts);
  /// By enough to matter.
  bool differ() const { return p_value <= 0.05 && shares.minCoeff() <= 0.9; }

  /// Of "they do not".
  double p_value;
  /// For each level, the depth of the shallowest over its own.
  Eigen::ArrayXd shares;
};

/// The depths of rescaled counts, turned back into reads. Others stay as they are.
std::vector<double> in_reads(const MatrixView& X, const Depth& depth, std::vector<double> depths);

/// For each row, the share of its depth to keep so that the levels are equally deep; empty if they
/// already are, or nearly.
std::vector<double> shares_to_keep(const MatrixView& X, const Depth& depth,
                                   std::vector<double> depths, const Contrasts& contrasts);

}  // namespace rpensemble::detail
