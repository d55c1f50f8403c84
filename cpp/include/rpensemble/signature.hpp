// The features that tell the classes apart, with a bound on the share of false discoveries.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rpensemble/array.hpp"
#include "rpensemble/execution.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

struct SignatureOptions {
  /// On average, at most this share of the features that are kept are idle.
  double fdr = 0.1;
  std::uint64_t seed = 0;
  /// Whether to allow for each row's depth. By default it does for counts and intensities.
  std::optional<bool> normalize;
};

struct Signature {
  /// Whether each feature is kept. Keeping none is a normal result.
  std::vector<bool> support;
  /// The least fdr at which each feature is kept.
  std::vector<double> q_values;
  /// classes x features: each class's signed shift, in robust standard deviations. It is NaN
  /// where the class has no value.
  Array<double> effects;
  /// The share of half-samples in which each feature ranks among as many as were kept.
  std::vector<double> stability;
  /// Of "this feature says nothing", before any allowance for the number of features.
  std::vector<double> p_values;
  /// What each row was divided by; empty if they were not.
  std::vector<double> depths;
  /// What may be wrong with the table.
  std::vector<std::string> notes;
};

/// Tests each feature for a shift, a change of spread and an interaction. NaN marks a missing
/// value.
Signature find_signature(const TrainingData& data, const SignatureOptions& options = {},
                         const Execution& execution = {});

}  // namespace rpensemble
