#pragma once

#include "decision/vote_rule.hpp"
#include "ensemble/rounds.hpp"
#include "models/ensemble_model.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, Trial& trial) {
  archive(trial.base_index, trial.base, trial.n_components, trial.block_errors);
}

namespace detail {

struct RandomProjectionModel : EnsembleModel {
  static constexpr std::string_view kKind = "random_projection";

  [[nodiscard]] std::string_view kind() const override { return kKind; }
  [[nodiscard]] std::string_view foreign_code() const override;
  [[nodiscard]] std::vector<double> ensemble_shares() const override { return {1}; }
  void predict_proba(const MatrixView& X, double* proba, Job& job) const override;
  void write(Writer& archive) const override;
  void read(Reader& archive) override;

  [[nodiscard]] const Ensemble& ensemble() const { return committee.ensembles[0]; }

  VoteRule rule;
  std::vector<Trial> trials;
  Index chosen = 0;
  /// For a warm start: the search so far, and a checksum of all that it depended on.
  Key seed = 0;
  SearchRecord record;
  std::uint32_t search_checksum = 0;
};

}  // namespace detail
}  // namespace rpensemble
