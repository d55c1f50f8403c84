// What may be wrong with a table, where only its owner can know. docs/recipes.md lists the checks.
#pragma once

#include <string>
#include <vector>

#include "study/study.hpp"

namespace rpensemble::detail {

/// Whether the caller evens out the depths of counts, and so needs no word about them.
enum class Counts : std::uint8_t { as_given, thinned };

/// A message for each finding. The names are those of the columns, if they have any.
std::vector<std::string> audit(const DistinctRows& rows, const std::vector<std::string>& names,
                               Counts counts, Job& job);

/// Of rows that are too alike to be independent: synthetic ones, replicates, or neighbours in a
/// drifting run. They explain each other, so only the first finding is told.
std::optional<std::string> audit_rows(const MatrixView& X, const Study& study, Job& job);

/// Whether the levels change at most half as often, along these rows, as they would by chance.
bool come_in_runs(const Levels& levels, const Rows& rows);

}  // namespace rpensemble::detail
