// Stepwise ridge regression of the indicators of the levels on normal scores. Each step takes the
// column whose gain, times a power of its importance, is largest.
#include "inference/forward_selection.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <map>

#include "data/ranks.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kShortlist = 200;
/// Further columns of a large panel are taken by their importance alone.
constexpr Index kMostSteps = 100;
constexpr Index kMostRowsUsed = 2000;
/// These three are judgements, and bench/panels.py measures the panels that they give.
constexpr double kSelectionPenalty = 0.1;
constexpr double kImportancePower = 0.75;
/// Every column is credited with so many times the gain of noise, so that one whose signal is not
/// linear can still be taken for its importance.
constexpr double kCredit = 1.5;

/// So many steady columns are offered as references, with this share of the highest importance.
constexpr Index kReferences = 20;
constexpr double kImportanceOfReference = 0.3;

/// The spread of a column's logarithms, from its outer sixths; infinite if it is often 0.
double log_spread(const MatrixView& X, const Rows& rows, Index j) {
  auto values = collect(rows, [&](Index row) { return X.at(row, j) > 0 ? X.at(row, j) : 0; });
  std::ranges::sort(values);
  const double low = values[values.size() / 6];
  const double spread = std::log(values[values.size() * 5 / 6] / low);
  return low > 0 ? std::max(spread, 1e-6) : std::numeric_limits<double>::infinity();
}

/// Moves the columns that it takes to the front of the shortlist.
void take_steps(const MatrixView& X, const Study& study, const Rows& rows,
                const std::vector<double>& importances, std::span<std::int32_t> shortlist,
                Index n_steps, const std::optional<Depth>& depth, Job& job) {
  std::ranges::sort(shortlist);
  const OwnedMatrix columns = OwnedMatrix::of_columns(X, shortlist);
  const auto n = static_cast<double>(rows.size());
  Eigen::MatrixXd Z(rows.size(), shortlist.size());
  Eigen::MatrixXd Y = Eigen::MatrixXd::Zero(Z.rows(), study.levels().count());
  for (Index i = 0; i < Z.rows(); ++i) {
    for (Index j = 0; j < Z.cols(); ++j) Z(i, j) = columns.view().at(rows[i], j);
    Y(i, study.levels().of_row[rows[i]]) = 1;
  }
  RankScorer to_scores;
  for (auto column : Z.colwise()) {
    to_scores(std::span(column.data(), rows.size()));
    column.normalize();
  }
  Y = Y.colwise().normalized().eval();
  Y.rowwise() -= Y.colwise().mean();
  Eigen::MatrixXd gram = Z.transpose() * Z;
  gram.diagonal().array() += kSelectionPenalty;
  if (depth) {
    // An unknown depth is a large noise in all the columns at once, so that only ratios inform.
    auto responses = collect(numbers_below(Z.cols()), [&](Index j) {
      const bool is_exempt = std::ranges::binary_search(depth->exempt(), shortlist[j]);
      return is_exempt ? 0 : 1 / std::min(log_spread(columns.view(), rows, j), 4.0);
    });
    const Eigen::VectorXd noise = 3 * as_array(responses) / (as_array(responses).mean() + 1e-9);
    gram += noise * noise.transpose();
  }
  Eigen::MatrixXd cross = Z.transpose() * Y;
  double unexplained = Y.squaredNorm();
  Eigen::ArrayXd weights = as_array(importances)(shortlist).pow(kImportancePower);
  Rows taken;
  while (std::ssize(taken) < n_steps) {
    job.checkpoint();
    const Eigen::ArrayXd left = gram.diagonal().array().max(1e-9);
    const Eigen::ArrayXd gains = cross.rowwise().squaredNorm().array() / left;
    Index best = 0;
    (weights > 0)
        .select((gains + kCredit * unexplained / n * left.min(1 + kSelectionPenalty)) * weights, -1)
        .maxCoeff(&best);
    taken.push_back(shortlist[best]);
    weights[best] = 0;
    unexplained -= gains[best];
    const Eigen::VectorXd slopes = gram.col(best) / left[best];
    cross -= slopes * cross.row(best).eval();
    gram -= slopes * gram.row(best).eval();
  }
  const auto rest =
      std::ranges::partition(shortlist, [&](auto j) { return std::ranges::count(taken, j) > 0; });
  std::ranges::sort(rest, {}, [&](Index j) { return std::pair(-importances[j], j); });
}

}  // namespace

Rows select_forward(const MatrixView& X, const Study& study, const Rows& rows,
                    std::vector<double> importances, Index most, const std::optional<Depth>& depth,
                    Job& job) {
  const Rows used = study.sample(rows, kMostRowsUsed, 0);
  if (depth) {
    const Rows offered = collect(evenly_below(std::ssize(depth->columns()), 1000),
                                 [&](Index i) { return depth->columns()[i]; });
    const OwnedMatrix read = OwnedMatrix::of_columns(X, offered);
    std::multimap<double, Index> by_spread;
    for (Index i = 0; i < std::ssize(offered); ++i)
      by_spread.emplace(log_spread(read.view(), used, i), offered[i]);
    const double least = kImportanceOfReference * std::ranges::max(importances);
    for (Index count = 0; const auto& [spread, j] : by_spread) {
      if (std::isfinite(spread) && count++ < kReferences)
        importances[j] = std::max(importances[j], least);
    }
  }
  Rows columns = numbers_where(X.n_columns, [&](Index j) { return importances[j] > 0; });
  if (std::ssize(columns) <= most) return columns;
  std::ranges::stable_sort(columns, std::greater(), [&](Index j) { return importances[j]; });
  take_steps(X, study, used, importances,
             std::span(columns).first(std::min<Index>(kShortlist, std::ssize(columns))),
             std::min(most, kMostSteps), depth, job);
  columns.resize(most);
  std::ranges::sort(columns);
  return columns;
}

}  // namespace rpensemble::detail
