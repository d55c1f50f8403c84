#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace rpensemble::detail {

/// What a function, or a member, gives for each item.
template <class Range, class Function>
auto collect(Range&& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> result;
  result.reserve(items.size());
  for (auto&& item : items) result.push_back(std::invoke(function, item));
  return result;
}

template <class T, class Range>
void append(std::vector<T>& values, const Range& more) {
  values.insert(values.end(), more.begin(), more.end());
}

/// In any order.
template <class T>
T sum_of(const std::vector<T>& values) {
  return std::reduce(values.begin(), values.end());
}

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
