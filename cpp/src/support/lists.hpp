#pragma once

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

}  // namespace rpensemble::detail
