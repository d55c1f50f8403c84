// Structures as they travel to workers. Both sides run one release, so unlike a model file these
// follow the structures themselves.
#pragma once

#include "ensemble/settings.hpp"
#include "format/archive.hpp"

namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, Split& split) {
  archive(split.train, split.test);
}

namespace detail {

/// Without the labels, which a worker has.
template <class Archive>
void serialize(Archive& archive, Problem& problem) {
  archive(problem.costs, problem.splits, problem.first_repeated, problem.reference);
}

/// Without an earlier search.
template <class Archive>
void serialize(Archive& archive, EnsembleSettings& settings) {
  MemberSpec& member = settings.member;
  BaseSpec& base = member.base;
  archive(base.name, base.d, base.n_classes, base.n_neighbors, base.shrinkage, base.least_degrees,
          base.squared_error, member.projection, member.n_active, member.output, settings.error,
          settings.validation_fraction, settings.n_blocks, settings.block_size, settings.n_rounds,
          settings.screening, settings.screening_power, settings.most_selection_rows,
          settings.most_left_out_sets, settings.block_weights, settings.held_out_stretch,
          settings.key);
}

}  // namespace detail
}  // namespace rpensemble
