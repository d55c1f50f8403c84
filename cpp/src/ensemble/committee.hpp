// Fitted ensembles, as they are stored. Nothing here depends on the number of lanes.
#pragma once

#include <memory>
#include <vector>

#include "ensemble/family.hpp"
#include "projection/frame.hpp"

namespace rpensemble::detail {

/// Training rows at which each member's sensitivity is measured.
constexpr Index kProbes = 32;

/// A block's winner, refitted on all rows.
struct Member {
  Key key = 0;
  std::vector<std::int32_t> features;
  float weight = 1;
  /// One lane of Heads.
  std::int32_t setting = 0;
  std::vector<float> map;
  std::vector<float> parameters;
  std::shared_ptr<FittedBase> custom;
  /// [input][probe]: the slope of the probability of the probe's own class.
  std::vector<float> sensitivities;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(key, features, weight, setting, map, parameters, sensitivities);
  }
};

struct Ensemble {
  Recipe recipe;
  Index frame = 0;
  std::vector<Member> members;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(recipe, frame, members);
  }
};

/// Ensembles fitted to the same rows.
struct Committee {
  [[nodiscard]] Index n_classes() const { return std::ssize(class_counts); }
  [[nodiscard]] Index n_rows() const;

  /// Drops the other ensembles, and the frames that only they used.
  void keep_only(const std::vector<Index>& kept);

  /// Checks everything that prediction indexes by.
  void validate(Index n_columns, Index expected_classes) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(class_counts, costs, frames, ensembles);
  }

  std::vector<Index> class_counts;
  std::vector<double> costs;
  std::vector<Frame> frames;
  std::vector<Ensemble> ensembles;
};

}  // namespace rpensemble::detail
