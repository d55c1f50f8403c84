// The random-projection ensemble of Cannings and Samworth.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rpensemble/base_classifier.hpp"
#include "rpensemble/projection_ensemble.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

/// How the error of a candidate projection is estimated.
enum class ErrorEstimate : std::uint8_t {
  automatic,  ///< resubstitution for LDA, leave-one-out for QDA and kNN, a split for others
  resubstitution,
  leave_one_out,
  split,
};

enum class BlockWeights : std::uint8_t { uniform, error };

/// How vote shares become decisions.
enum class Threshold : std::uint8_t {
  cross_fit,  ///< calibrated on the votes of blocks that did not see the row
  empirical,  ///< the least training error of the vote
  fixed,      ///< RandomProjectionOptions::vote_weights
};

struct RandomProjectionOptions {
  /// With several bases or dimensions, the pair whose held-out votes are best is kept.
  std::vector<BaseChoice> base = {"qda"};
  /// Empty means 5, or less for very few rows or features.
  std::vector<Index> n_components;
  /// std::nullopt adds blocks until more would not help.
  std::optional<Index> n_blocks = 500;
  Index block_size = 50;
  /// "haar", "gaussian", "axis", "sparse" or "exhaustive".
  std::string projection = "haar";
  /// Features in each sparse projection; 4 * n_components by default.
  std::optional<Index> n_active;
  /// Rounds of axis or sparse search; each draws earlier winners' features more often.
  Index n_rounds = 1;
  ErrorEstimate error = ErrorEstimate::automatic;
  /// The share of rows on which ErrorEstimate::split counts errors.
  double validation_fraction = 0.5;
  /// The values of k that each kNN projection chooses from.
  std::vector<Index> n_neighbors = {3, 5, 9, 15, 25};
  BlockWeights block_weights = BlockWeights::uniform;
  /// From 0 to 1: pulls each covariance towards a multiple of the identity.
  double shrinkage = 0;
  Threshold threshold = Threshold::cross_fit;
  /// For Threshold::fixed: the class with the largest weight x share is predicted.
  /// With two classes, {t, 1 - t} predicts class 1 where its share exceeds t.
  std::vector<double> vote_weights;
  Scaling scaling = Scaling::standard;
  ClassWeight class_weight;
  CrossValidation cv;
  std::uint64_t seed = 0;
};

/// One base and dimension that were tried.
struct Trial {
  Index base_index = 0;  ///< into RandomProjectionOptions::base
  std::string base;
  Index n_components = 0;
  /// The errors for which the winners were chosen, which flatter them.
  std::vector<double> block_errors;
  /// The cross-fitted error of their vote; NaN if there were no folds.
  double cv_error = std::numeric_limits<double>::quiet_NaN();
};

class RandomProjectionClassifier : public ProjectionEnsemble {
 public:
  explicit RandomProjectionClassifier(const Classifier& model);

  static RandomProjectionClassifier fit(const TrainingData& data,
                                        const RandomProjectionOptions& options = {},
                                        const Execution& execution = {});
  /// A warm start: searches only the blocks that this model lacks. It keeps this model's seed,
  /// base and dimension, and needs the same data and search options.
  [[nodiscard]] RandomProjectionClassifier grow(const TrainingData& data,
                                                const RandomProjectionOptions& options,
                                                const Execution& execution = {}) const;

  /// Each class's share of the votes, rows x classes; of the first n_blocks blocks if given.
  [[nodiscard]] Array<double> vote_fractions(const MatrixView& X,
                                             std::optional<Index> n_blocks = {},
                                             const Execution& execution = {}) const;
  /// The probabilities that vote shares (rows x classes) stand for.
  [[nodiscard]] Array<double> proba_from_votes(const std::vector<double>& shares) const;

  /// Every base and dimension tried, and the one that was kept.
  [[nodiscard]] const std::vector<Trial>& trials() const;
  [[nodiscard]] const Trial& chosen() const;
  /// Two classes: one value, the share of class 1 above which it is predicted.
  /// More: a weight for each class, summing to 1.
  [[nodiscard]] std::vector<double> threshold() const;
  /// The projections act on (X - center) / scale.
  [[nodiscard]] const std::vector<double>& center() const;
  [[nodiscard]] const std::vector<double>& scale() const;
  /// The winners of the given blocks, blocks x n_components x features.
  [[nodiscard]] Array<double> projections(const std::vector<Index>& blocks) const;

  /// The class that one block's winner gives to each point of its projected space (dense rows of
  /// n_components columns), for drawing its decision boundary.
  [[nodiscard]] std::vector<int> classify_projected(Index block, const MatrixView& Z,
                                                    const Execution& execution = {}) const;

  /// The fitted classifiers of a custom base, which no file can hold: store them yourself,
  /// and hand them back after deserialize.
  [[nodiscard]] std::vector<std::shared_ptr<FittedBase>> custom_members() const;
  [[nodiscard]] RandomProjectionClassifier with_custom_members(
      const std::vector<std::shared_ptr<FittedBase>>& members) const;
};

/// The estimated error rate of each projection on unscaled data, from the kernels that fit uses.
/// `projections` stacks matrices of n_components rows. Of the options, the first base and those
/// that define its error estimate are used.
std::vector<double> score_projections(const TrainingData& data, const MatrixView& projections,
                                      Index n_components, const RandomProjectionOptions& options,
                                      const Execution& execution = {});

}  // namespace rpensemble
