// A study's rows, and what they are worth.
#include "study/study.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "data/jitter.hpp"

namespace rpensemble::detail {
namespace {

/// In order of appearance; empty if no two are equal.
Rows numbered(std::span<const std::int32_t> names) {
  std::unordered_map<std::int32_t, std::int32_t> known;
  Rows numbers;
  for (const auto name : names)
    numbers.push_back(known.try_emplace(name, known.size()).first->second);
  return known.size() == names.size() ? Rows() : numbers;
}

/// A row and its copies go to the one of their groups that has most rows of its own. Two subjects
/// that share a row are one, but two batches may well share a control sample.
Rows groups_with_copies(const Study& study, const Rows& originals) {
  const Index n = study.n_rows();
  std::vector<bool> is_shared(n);
  for (Index row = 0; row < n; ++row) {
    if (study.group_of(row) != study.group_of(originals[row])) is_shared[originals[row]] = true;
  }
  std::vector<Index> n_own(study.n_groups());
  for (Index row = 0; row < n; ++row)
    n_own[study.group_of(row)] += is_shared[originals[row]] ? 0 : 1;
  Rows homes =
      collect(originals, [&](Index row) { return static_cast<std::int32_t>(study.group_of(row)); });
  for (Index row = 0; row < n; ++row) {
    if (n_own[study.group_of(row)] > n_own[homes[originals[row]]])
      homes[originals[row]] = static_cast<std::int32_t>(study.group_of(row));
  }
  Rows merged = numbers_below(study.n_groups());
  for (Index row = 0; row < n; ++row) {
    const Index group = study.group_of(row);
    const auto [from, to] = std::pair(merged[group], merged[homes[originals[row]]]);
    if (from != to && 0 < n_own[group] && n_own[group] < kRowsOfBatch)
      std::ranges::replace(merged, from, to);
  }
  return collect(originals, [&](Index original) { return merged[homes[original]]; });
}

}  // namespace

Study::Study(SharedOutcome outcome, std::span<const std::int32_t> groups)
    : outcome_(std::move(outcome)), groups_(numbered(groups)) {}

Index Study::n_groups() const { return groups_.empty() ? n_rows() : std::ranges::max(groups_) + 1; }

Eigen::ArrayXXi Study::table() const {
  Eigen::ArrayXXi counts = Eigen::ArrayXXi::Zero(n_groups(), levels().count());
  for (Index row = 0; row < n_rows(); ++row) ++counts(group_of(row), levels().of_row[row]);
  return counts;
}

Study Study::subset(std::span<const std::int32_t> rows) const {
  Rows names;
  for (const Index row : rows) names.push_back(static_cast<std::int32_t>(group_of(row)));
  Study result(outcome_->of_rows(rows), names);
  if (result.n_groups() < 2) result.groups_.clear();
  return result;
}

Study Study::with_outcomes_of(const Rows& sources) const {
  Study result = *this;
  result.outcome_ = outcome_->of_rows(sources);
  return result;
}

Study Study::with_copies_in(const MatrixView& X, Job& job) const {
  Rows originals = find_near_copies(X, levels());
  if (originals.empty()) originals = find_copied_rows(X, levels(), job);
  if (originals.empty()) return *this;
  const Rows joined = groups_with_copies(*this, originals);
  Study result(outcome_, joined);
  if (result.n_groups() < 2) result.groups_ = numbered(originals);
  result.originals_ = std::move(originals);
  for (Index row = 0; row < n_rows(); ++row)
    result.regrouped_.push_back(joined[row] != group_of(row));
  return result;
}

Study Study::without_copies() const {
  if (originals_.empty()) return *this;
  std::map<std::pair<std::int32_t, int>, std::int32_t> known;
  Rows kept;
  Rows places;
  for (std::int32_t row = 0; row < n_rows(); ++row) {
    const auto [entry, is_new] =
        known.try_emplace({originals_[row], levels().of_row[row]}, kept.size());
    if (is_new) kept.push_back(row);
    places.push_back(entry->second);
  }
  Study result = subset(kept);
  for (const Index row : kept) result.originals_.push_back(places[originals_[row]]);
  for (const Index row : kept) result.regrouped_.push_back(regrouped_[row]);
  result.kept_ = std::move(kept);
  result.places_ = std::move(places);
  return result;
}

Index Study::n_conflicting_copies() const {
  return std::ssize(numbers_where(n_rows(), [&](Index row) { return original_of(row) != row; }));
}

std::vector<double> Study::repeats() const {
  std::vector<double> counts(n_rows());
  for (Index given = 0; given < n_given(); ++given) ++counts[place_of(given)];
  return counts;
}

double Study::least_worth(const Rows& rows) const {
  return worth(rows, std::vector<double>(rows.size()));
}

double Study::worth(const Rows& rows, std::span<const double> values) const {
  const Eigen::VectorXd weights = as_array(repeats())(rows);
  Eigen::VectorXd gaps = as_array(values);
  const double n = weights.sum();
  const double mean = weights.dot(gaps) / n;
  gaps.array() -= mean;
  // The variance of a total, in units of one row's, if the rows of each set are wholly alike.
  const auto squared_totals = [&](const Eigen::VectorXd& terms,
                                  Index (Study::*set_of)(Index) const) {
    Eigen::VectorXd totals = Eigen::VectorXd::Zero(n_rows());
    for (Index i = 0; i < terms.size(); ++i) totals[(this->*set_of)(rows[i])] += terms[i];
    return totals.squaredNorm();
  };
  const double most = squared_totals(weights, &Study::group_of);
  const double least = std::min(squared_totals(weights, &Study::original_of), most);
  const double seen = squared_totals(weights.cwiseProduct(gaps), &Study::group_of) /
                      std::max(weights.dot(gaps.cwiseAbs2()) / n, 1e-12);
  // Few groups show little of how alike their rows are, so two more are imagined wholly alike.
  const double n_seen = std::max(n * n / most * std::min(mean, 1 - mean) - 1, 0.0);
  return n * n / std::clamp((n_seen * seen + 2 * most) / (n_seen + 2), least, most);
}

double Study::redundancy() const { return std::sqrt(ratio(n_rows(), n_groups())); }

DistinctRows::DistinctRows(const MatrixView& given, const Study& rows, Job& job)
    : storage(without_jitter(given, job)),
      whole(rows.with_copies_in(storage ? storage->view() : given, job)),
      study(whole.without_copies()),
      X(storage ? storage->view() : given) {
  if (study.n_rows() == given.n_rows) return;
  Rows kept = numbers_below(study.n_rows());
  for (auto& row : kept) row = static_cast<std::int32_t>(study.given_row(row));
  X = storage.emplace(OwnedMatrix(X, kept)).view();
}

}  // namespace rpensemble::detail
