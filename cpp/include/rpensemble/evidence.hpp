// How well a classifier does on held-out rows, and whether the signal is real.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rpensemble/auto_projection.hpp"
#include "rpensemble/metrics.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble {

struct EvaluationOptions {
  /// By default it permutes until the answer is plain, down to a p-value of 0.005. 0 skips the
  /// test.
  std::optional<Index> n_permutations;
  /// Decides the folds and the permutations.
  std::uint64_t seed = 0;
};

/// Of "the features say nothing about the labels". A larger statistic means a stronger signal.
struct PermutationTest {
  std::string statistic;
  double observed = 0;
  std::vector<double> permuted;
  double p_value = 1;
};

struct Evaluation {
  /// For the model that is fitted to all the rows: "error", "balanced_error", "auc", "log_loss",
  /// and then "sensitivity" and "specificity", or with more classes "recall_" and each one's name.
  std::vector<Metric> metrics;
  /// Held out, from the first repeat of the folds: rows x classes, and each row's class.
  Array<double> proba;
  std::vector<int> predicted;
  /// A number that rows share if they were held out together.
  std::vector<int> groups;
  /// A number that rows share if the AUC ranks their probabilities against each other.
  std::vector<int> pools;
  std::optional<PermutationTest> permutations;
  /// A sentence on what was done, and what to keep in mind when reading the metrics.
  std::string method;
  std::vector<std::string> notes;
};

/// One fit that `evaluate` asks for.
struct Fold : Split {
  /// Of the training rows. There are no groups if those are independent, or all of one group.
  std::vector<int> y;
  std::vector<int> groups;
  /// Whether it is for the permutation test, whose folds all cover the same rows.
  bool is_permuted = false;
};

/// What is evaluated, for a caller who runs the fits, perhaps several at once.
struct Procedure {
  std::string name;
  /// Fits anew to each fold's training rows, and predicts its test rows.
  std::function<std::vector<Predictions>(const std::vector<Fold>&)> fit_and_predict;
  /// Optional, and quicker than whole fits: signal_strengths for folds that differ only in y.
  std::function<std::vector<double>(const std::vector<Fold>&)> signal_strengths;
  /// The most fits that are asked for together; a tenth as many if they are slow. It never changes
  /// the result.
  Index n_at_once = 1;
};

/// Cross-validates, and permutes. X is read only to learn the design and to audit it.
Evaluation evaluate(const TrainingData& data, Procedure procedure,
                    const EvaluationOptions& options = {}, const Execution& execution = {});
/// The same for a function that fits to some rows, and gives the probabilities of others.
using FitAndPredict = std::function<std::vector<double>(const TrainingData&, const MatrixView&)>;
Evaluation evaluate(const TrainingData& data, const FitAndPredict& fit_and_predict,
                    const EvaluationOptions& options = {}, const Execution& execution = {});
/// The same for an ensemble. With the same seeds, for the model too, Python gives the same result.
Evaluation evaluate(const TrainingData& data, const AutoProjectionOptions& model,
                    const EvaluationOptions& options = {}, const Execution& execution = {});
Evaluation evaluate(const TrainingData& data, const RandomProjectionOptions& model,
                    const EvaluationOptions& options = {}, const Execution& execution = {});

/// Each gives every row a class.
using Labelings = std::vector<std::vector<int>>;

/// For each labeling, how much better than the class frequencies a short fit predicts held-out
/// labels: the gain in log likelihood for each row. What does not depend on the labels is computed
/// once. Put the true labels among their permutations to compare them. Each gets folds of its own,
/// as many as cv has, since splits that were made for the true labels would favour those.
std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const AutoProjectionOptions& options,
                                     const Execution& execution = {});
std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const RandomProjectionOptions& options,
                                     const Execution& execution = {});

}  // namespace rpensemble
