// The features that tell the classes apart, with a bound on the share of false discoveries.
#pragma once

#include <cstdint>
#include <vector>

#include "rpensemble/array.hpp"
#include "rpensemble/execution.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

struct SignatureOptions {
  /// On average, at most this share of the features that are kept are idle.
  double fdr = 0.1;
  std::uint64_t seed = 0;
};

struct Signature {
  /// Whether each feature is kept. Keeping none is a normal result.
  std::vector<bool> support;
  /// The least fdr at which each feature is kept.
  std::vector<double> q_values;
  /// classes x features: each class's signed shift, in robust standard deviations.
  Array<double> effects;
  /// The share of half-samples in which each feature ranks among as many as were kept.
  std::vector<double> stability;
};

/// Tests each feature for a shift, a change of spread and an interaction. NaN marks a missing
/// value.
Signature find_signature(const TrainingData& data, const SignatureOptions& options = {},
                         const Execution& execution = {});

}  // namespace rpensemble
