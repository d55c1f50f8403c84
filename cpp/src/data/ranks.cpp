#include "data/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

namespace rpensemble::detail {

const std::vector<double>& RankScorer::quantiles(Index n) {
  constexpr std::size_t kMostKept = 64;
  const auto known = std::ranges::find(quantiles_, n, std::ranges::ssize);
  if (known != quantiles_.end()) return *known;
  if (quantiles_.size() == kMostKept) quantiles_.clear();
  std::vector<double>& table = quantiles_.emplace_back(n);
  for (Index i = 0; i < n; ++i) {
    table[i] = Eigen::numext::ndtri((static_cast<double>(i) + 0.5) / static_cast<double>(n));
  }
  return table;
}

void RankScorer::operator()(std::span<double> values) {
  sorted_.clear();
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!std::isnan(values[i])) sorted_.emplace_back(values[i], i);
    values[i] = 0;
  }
  std::ranges::sort(sorted_, {}, &std::pair<double, Index>::first);
  const Index n = std::ssize(sorted_);
  const std::vector<double>& scores = quantiles(n);
  for (Index first = 0, end = 0; first < n; first = end) {
    double sum = 0;
    while (end < n && sorted_[end].first == sorted_[first].first) sum += scores[end++];
    if (end - first == n) return;
    for (Index i = first; i < end; ++i)
      values[sorted_[i].second] = sum / static_cast<double>(end - first);
  }
}

}  // namespace rpensemble::detail
