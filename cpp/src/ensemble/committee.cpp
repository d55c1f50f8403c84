#include "ensemble/committee.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "projection/coefficients.hpp"

namespace rpensemble::detail {
namespace {

void validate_ensemble(const Ensemble& ensemble, const Frame& frame, Index n_classes,
                       Index n_rows) {
  const BaseSpec& spec = ensemble.recipe.base;
  const Index p = frame.scaler.n_features();
  require_stored(1 <= spec.d && spec.d <= std::min(p, kMostComponents) &&
                     spec.n_classes == n_classes && spec.d <= ensemble.recipe.n_active &&
                     ensemble.recipe.n_active <= p && ensemble.recipe.ballot <= Ballot::log_odds &&
                     !ensemble.members.empty(),
                 "size of an ensemble");
  const auto& ks = spec.n_neighbors;
  require_stored(!ks.empty() && ks.front() >= 1 && ks.back() <= kMostNeighbors &&
                     std::ranges::adjacent_find(ks, std::greater_equal()) == ks.end(),
                 "n_neighbors");
  const auto base = make_base(spec);
  const Shape shape = ensemble.recipe.shape(*base);
  require_stored(
      !shape.orthonormal || remainder_rows(shape, frame) == 0 || p - frame.span.rank > shape.d,
      "rank of the span");
  const Index n_inputs = base->n_inputs();
  for (const Member& member : ensemble.members) {
    require_stored(std::ssize(member.features) == shape.support && all_below(member.features, p) &&
                       0 <= member.setting && member.setting < base->n_settings() &&
                       std::ssize(member.map) == (n_inputs < shape.d ? shape.d * n_inputs : 0) &&
                       std::ssize(member.parameters) == base->n_parameters(n_rows) &&
                       std::ssize(member.sensitivities) == n_inputs * kProbes && member.weight > 0,
                   "member of an ensemble");
  }
}

}  // namespace

Index Committee::n_rows() const {
  return std::accumulate(class_counts.begin(), class_counts.end(), Index{0});
}

void Committee::keep_only(const std::vector<Index>& kept) {
  std::vector<Ensemble> all_ensembles = std::exchange(ensembles, {});
  std::vector<Frame> all_frames = std::exchange(frames, {});
  std::vector<Index> new_numbers(all_frames.size(), -1);
  for (const Index m : kept) {
    Index& frame = ensembles.emplace_back(std::move(all_ensembles[m])).frame;
    if (new_numbers[frame] < 0) {
      new_numbers[frame] = std::ssize(frames);
      frames.push_back(std::move(all_frames[frame]));
    }
    frame = new_numbers[frame];
  }
}

void Committee::validate(Index n_columns, Index expected_classes) const {
  require_stored(n_classes() == expected_classes && costs.size() == class_counts.size() &&
                     all_below(class_counts, kMostRows) && n_rows() > 0 && !ensembles.empty(),
                 "table of classes");
  for (const Frame& frame : frames) frame.validate(n_columns);
  for (const Ensemble& ensemble : ensembles) {
    require_stored(0 <= ensemble.frame && ensemble.frame < std::ssize(frames), "frame number");
    validate_ensemble(ensemble, frames[ensemble.frame], n_classes(), n_rows());
  }
}

}  // namespace rpensemble::detail
