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
  std::unordered_map<int, std::int32_t> numbers;
  for (const int group : data.groups) {
    groups.push_back(numbers.try_emplace(group, numbers.size()).first->second);
  }
  require(numbers.size() > 1, "All ", n, " rows are in one group, so none can vouch for another. ",
          "Pass at least two groups, or none.");
}

std::vector<double> Labels::costs(const ClassWeight& weight) const {
  std::vector<double> result(n_classes(), 1.0);
  if (!weight.costs.empty()) {
    require_length("class_weight", std::ssize(weight.costs), n_classes(), "classes");
    result = weight.costs;
  }
  for (Index k = 0; k < n_classes(); ++k) {
    require(std::isfinite(result[k]) && result[k] > 0, "class_weight is ", result[k],
            " for class number ", k, ". Give each class a positive, finite weight.");
    if (weight.balanced) result[k] /= static_cast<double>(counts[k]);
  }
  const double largest = std::ranges::max(result);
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
