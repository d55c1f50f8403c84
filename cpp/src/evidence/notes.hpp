// What a reader of the metrics should be told.
#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

/// Refuses a study with a level that cannot be both trained on and held out.
void require_testable(const Study& study);

std::vector<std::string> notes_on(const DistinctRows& rows, std::span<const Predictions> repeats,
                                  Job& job);

}  // namespace rpensemble::detail
