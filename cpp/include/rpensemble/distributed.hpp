#pragma once

#include <string>
#include <string_view>

#include "rpensemble/execution.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

/// A worker's side of Execution::remote_search: searches share `part` of `n_parts` of the
/// request's blocks. `data` must be what fit was given, and both sides must run one release.
std::string search_part(const TrainingData& data, std::string_view request, Index part,
                        Index n_parts, const Execution& execution = {});

}  // namespace rpensemble
