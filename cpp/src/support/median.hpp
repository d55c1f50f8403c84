#pragma once

#include <algorithm>
#include <vector>

namespace rpensemble::detail {

/// The middle value, or the higher of two. It reorders the values, of which there has to be one.
template <class T>
T upper_median(std::vector<T>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The same with the mean of two, and 0 for no values.
inline double median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const double upper = upper_median(values);
  if (values.size() % 2 == 1) return upper;
  return upper / 2 + *std::max_element(values.begin(), values.begin() + std::ssize(values) / 2) / 2;
}

}  // namespace rpensemble::detail
