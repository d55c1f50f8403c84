#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "ensemble/bases/base.hpp"
#include "ensemble/projection/sampler.hpp"
#include "learners/training_set.hpp"

namespace rpensemble::detail {

using kernels::Output;

constexpr Index kMostComponents = 500;
constexpr Index kMostNeighbors = 10'000;

/// What the members of an ensemble have in common.
struct MemberSpec {
  /// The sampler's shape, less any orthonormalising that the base would not notice.
  Shape shape(const Base& made) const {
    Shape result = find_sampler(projection).shape(base.d, n_active);
    result.orthonormal = result.orthonormal && made.needs_metric();
    return result;
  }

  BaseSpec base;
  std::string projection;
  Index n_active = 0;
  Output output = Output::vote;
};

/// The best candidate of a block.
struct Winner {
  std::int32_t candidate = 0;
  std::int32_t setting = 0;
  /// The total cost of its errors.
  float loss = std::numeric_limits<float>::infinity();
};

/// The winners of each round.
using SearchRecord = std::vector<std::vector<Winner>>;

/// How to fit one ensemble. Block b works within split b modulo the number of splits.
struct EnsembleSettings {
  MemberSpec member;
  /// How candidates are compared; never `automatic`. Without it, each block's first is its winner.
  std::optional<ErrorEstimate> error;
  double validation_fraction = 0.5;
  Index n_blocks = 0;
  Index block_size = 1;
  Index n_rounds = 1;
  /// The first round draws features in proportion to a power of this statistic.
  Screening screening = Screening::none;
  double screening_power = 1;
  /// Candidates are compared on at most about this many rows; winners are fitted to all.
  Index most_selection_rows = kMostRows;
  /// LDA and QDA refit for each group that they leave out. Past this many, several go at once.
  Index most_left_out_sets = kMostRows;
  BlockWeights block_weights = BlockWeights::uniform;
  /// Held-out rows are multiplied by this, to be as long as new rows will be.
  double held_out_stretch = 1;
  Key key = 0;
  /// For a warm start: what is here is not searched again.
  SearchRecord searched;
};

/// A covariance from barely more rows than dimensions is far worse than one from fewer or more. So
/// where folds stand for the whole, every class is topped up to these degrees of freedom.
inline Index smooth_least_degrees(Index d, double shrinkage) {
  return 2 + std::llround(2.5 * (1 - shrinkage) * static_cast<double>(d));
}

/// Rows that helped to scale the features are shorter than new ones: for normal features, by the
/// ratio of these two variances.
inline double stretch_for_scaling(Index n_rows) {
  const auto n = static_cast<double>(std::max<Index>(n_rows, 10));
  return std::sqrt((n - 1) / (n - 3));
}

}  // namespace rpensemble::detail
