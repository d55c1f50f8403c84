#include "data/labels.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "data/matrix.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

void require_length(std::string_view name, Index length, Index expected, std::string_view unit) {
  require(length == expected, name, " has ", length, " entries, but there are ", expected, " ",
          unit, ". Pass one for each.");
}

}  // namespace

Labels::Labels(const TrainingData& data, bool allow_nan, Job& job) : y(data.y) {
  const Index n = data.X.n_rows;
  require_length("y", std::ssize(y), n, "rows in X");
  if (!data.feature_names.empty()) {
    require_length("feature_names", std::ssize(data.feature_names), data.X.n_columns, "columns");
  }
  check_matrix(data.X, "X", allow_nan, data.feature_names, job);
  require(n > 0, "X has no rows. Pass rows of at least two classes.");

  const auto [lowest, highest] = std::ranges::minmax(y);
  require(lowest >= 0 && highest < kMostClasses, "y holds class number ",
          lowest < 0 ? lowest : highest, ". Number the classes from 0, and use at most ",
          kMostClasses, ".");
  require(lowest < highest, "y holds only one class in its ", n, " sample(s). Pass rows of at ",
          "least two classes.");
  counts.resize(highest + 1);
  for (const int label : y) ++counts[label];
  for (Index k = 0; k < n_classes(); ++k) {
    require(counts[k] > 0, "Class ", k, " has no rows. Number the classes from 0 without gaps.");
  }
  if (!data.class_names.empty()) {
    require_length("class_names", std::ssize(data.class_names), n_classes(), "classes");
  }

  if (data.groups.empty()) return;
  require_length("groups", std::ssize(data.groups), n, "rows in X");
  set_groups(data.groups);
  require(n_groups() > 1, "All ", n, " rows are in one group, so none can vouch for another. ",
          "Pass at least two groups, or none.");
}

Labels::Labels(const Labels& all, std::span<const std::int32_t> rows) : counts(all.n_classes()) {
  Rows names;
  for (const Index row : rows) {
    y.push_back(all.y[row]);
    ++counts[y.back()];
    names.push_back(static_cast<std::int32_t>(all.group_of(row)));
  }
  set_groups(names);
  if (n_groups() < 2) groups.clear();
}

void Labels::set_groups(std::span<const std::int32_t> names) {
  std::unordered_map<std::int32_t, std::int32_t> numbers;
  groups.clear();
  for (const auto name : names) {
    groups.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  }
  if (numbers.size() == names.size()) groups.clear();
}

Index Labels::n_groups() const { return groups.empty() ? n_rows() : std::ranges::max(groups) + 1; }

std::vector<double> Labels::frequencies() const {
  std::vector<double> shares(counts.begin(), counts.end());
  for (double& share : shares) share /= static_cast<double>(n_rows());
  return shares;
}

std::vector<double> Labels::costs(const ClassWeight& weight) const {
  std::vector<double> result(n_classes(), 1.0);
  if (!weight.costs.empty()) {
    require_length("class_weight", std::ssize(weight.costs), n_classes(), "classes");
    result = weight.costs;
  }
  for (Index k = 0; k < n_classes(); ++k) {
    require(std::isfinite(result[k]) && result[k] >= 0, "class_weight is ", result[k],
            " for class number ", k, ". Give each class a finite weight of 0 or more.");
    if (weight.balanced) result[k] /= static_cast<double>(counts[k]);
  }
  const double largest = std::ranges::max(result);
  require(largest > 0, "class_weight is 0 for every class. Give one a positive weight.");
  // The floor keeps the costs within the range of floats.
  for (double& cost : result) cost = std::max(cost / largest, 1e-20);
  return result;
}

Index first_largest(std::span<const double> values) {
  return std::ranges::max_element(values) - values.begin();
}

void normalise_votes(std::span<double> votes) {
  const double lead = votes[first_largest(votes)];
  for (double& vote : votes) {
    if (!(lead > 0)) {
      vote = 1;
    } else if (vote > lead * (1 - kVoteTolerance)) {
      vote = lead;
    }
  }
  const double total = std::accumulate(votes.begin(), votes.end(), 0.0);
  for (double& vote : votes) vote /= total;
}

}  // namespace rpensemble::detail
