#pragma once

#include "ensemble/ensemble.hpp"
#include "models/ensemble_model.hpp"
#include "rpensemble/random_projection.hpp"

namespace rpensemble::detail {

struct RandomProjectionModel : EnsembleModel {
  static constexpr std::string_view kKind = "random_projection";
  using EnsembleModel::EnsembleModel;

  std::string_view kind() const override { return kKind; }
  std::string_view foreign_code() const override;
  Record record() const override;

  const Ensemble& ensemble() const {
    return static_cast<const Ensemble&>(*stack.families[0].scorer);
  }
  const Scaler& scaler() const { return *stack.families[0].transform->scaler; }
  void require_block(Index block) const {
    require_range("A block's number", block, 0, std::ssize(ensemble().parts().members) - 1);
  }

  std::vector<Trial> trials;
  Index chosen = 0;
  /// Of every column, read or not.
  std::vector<double> center;
  std::vector<double> scale;
  /// For a warm start: each trial's search so far, and a checksum of all that they depended on.
  Key seed = 0;
  std::vector<SearchRecord> searches;
  std::optional<std::uint32_t> search_checksum;
};

}  // namespace rpensemble::detail
