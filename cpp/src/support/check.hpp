#pragma once

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <string_view>

#include "rpensemble/errors.hpp"
#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// For the caller's mistakes. Give the cause, the actual values and the remedy.
template <class... Parts>
void require(bool holds, const Parts&... message) {
  if (!holds) throw InvalidArgument(text(message...));
}

inline void require_range(std::string_view name, Index value, Index lowest, Index highest) {
  require(lowest <= value && value <= highest, name, " must be from ", lowest, " to ", highest,
          ", but is ", value, ". Choose a value in that range.");
}

inline void require_length(std::string_view name, Index length, Index expected,
                           std::string_view unit) {
  require(length == expected, name, " has ", length, " entries, but there are ", expected, " ",
          unit, ". Pass one for each.");
}

/// For what a model file claims.
inline void require_stored(bool holds, std::string_view what) {
  if (!holds) throw ModelFileError(text("The model file is altered: invalid ", what, "."));
}

template <class Range>
bool all_finite(const Range& values) {
  return std::ranges::all_of(values, [](auto value) { return std::isfinite(value); });
}

template <class Range>
bool is_ascending(const Range& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

template <class Range>
bool all_below(const Range& indices, Index end) {
  return std::ranges::all_of(indices, [end](Index index) { return 0 <= index && index < end; });
}

}  // namespace rpensemble::detail
