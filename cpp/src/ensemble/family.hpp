#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bases/base.hpp"
#include "data/folds.hpp"
#include "data/matrix.hpp"
#include "projection/sampler.hpp"

namespace rpensemble::detail {

using kernels::Ballot;

constexpr Index kMostComponents = 500;
constexpr Index kMostNeighbors = 10'000;

/// What a prediction needs to know of an ensemble, besides its members.
struct Recipe {
  BaseSpec base;
  std::string projection;
  Index n_active = 0;
  Ballot ballot = Ballot::vote;

  /// The sampler's shape, less any orthonormalising that the base would not notice.
  [[nodiscard]] Shape shape(const Base& made) const {
    Shape result = find_sampler(projection).shape(base.d, n_active);
    result.orthonormal = result.orthonormal && made.needs_metric();
    return result;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(base, projection, n_active, ballot);
  }
};

/// The one-feature statistic that the first round draws features by.
enum class Screening : std::uint8_t { none, means, means_and_variances };

/// How to fit one ensemble.
struct Family {
  Recipe recipe;
  /// Never `automatic`.
  ErrorEstimate error = ErrorEstimate::leave_one_out;
  double validation_fraction = 0.5;
  Index n_blocks = 0;
  Index block_size = 0;
  Index n_rounds = 1;
  Screening screening = Screening::none;
  /// Features are drawn in proportion to this power of the statistic.
  double screening_power = 1;
  /// Candidates are compared on at most about this many rows; winners are fitted to all.
  Index most_selection_rows = kMostRows;
  BlockWeights block_weights = BlockWeights::uniform;
  Key key = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(recipe, error, validation_fraction, n_blocks, block_size, n_rounds, screening,
            screening_power, most_selection_rows, block_weights, key);
  }
};

/// What the families of one fit share. Block b works within split b % splits.size().
struct Problem {
  [[nodiscard]] Index n_splits() const { return std::ssize(splits); }
  [[nodiscard]] bool cross_fitted() const { return !splits[0].test.empty(); }

  const Labels& labels;
  std::vector<double> costs;
  /// Without cross-fitting: one split, with all rows for training and none for testing.
  std::vector<Split> splits;
};

}  // namespace rpensemble::detail
