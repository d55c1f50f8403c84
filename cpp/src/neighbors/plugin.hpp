#pragma once

#include <optional>

#include "neighbors/neighborhood.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

/// The plug-in estimate of the best unweighted k, or nothing where the data do not give one.
std::optional<Index> plugin_k(const Neighborhood& neighborhood, const Study& study, Key seed,
                              Job& job);

}  // namespace rpensemble::detail
