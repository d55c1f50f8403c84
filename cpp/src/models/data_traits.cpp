#include "models/data_traits.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "data/owned_matrix.hpp"

namespace rpensemble::detail {
namespace {

/// Pairs of neighbouring columns that are looked at.
constexpr Index kPairs = 256;

}  // namespace

DataTraits::DataTraits(const MatrixView& X, const std::vector<ColumnSummary>& summaries,
                       const Scaler& scaler, Job& job) {
  const Index p = scaler.n_features();
  if (p == 0) return;
  std::vector<double> skewnesses;
  for (const Index j : scaler.columns()) {
    has_gaps = has_gaps || summaries[j].n_gaps > 0;
    non_negative = non_negative && summaries[j].low.edge >= 0;
    skewnesses.push_back(summaries[j].skewness);
  }
  skewed = are_skewed(std::move(skewnesses), X.n_rows);
  if (p < 2) return;

  Rows columns;
  const Index n_pairs = std::min(kPairs, p / 2);
  for (Index i = 0; i < 2 * n_pairs; ++i)
    columns.push_back(scaler.columns()[i / 2 * p / n_pairs + i % 2]);
  const Rows rows = evenly_below(X.n_rows, 200);
  Eigen::MatrixXd Z(rows.size(), columns.size());
  job.for_each(std::ssize(rows), Threads::one, [&](Index i, Index) {
    const OwnedMatrix row = OwnedMatrix::of_columns(row_range(X, rows[i], rows[i] + 1), columns);
    for (Index j = 0; j < Z.cols(); ++j) {
      const ColumnSummary& column = summaries[columns[j]];
      const double value = std::clamp(row.view().at(0, j), column.low.edge, column.high.edge);
      Z(i, j) = std::isnan(value) ? 0 : (value / 2 - column.mean / 2) / column.deviation;
    }
  });
  Z.colwise().normalize();
  Z = Z.array().isFinite().select(Z, 0);
  std::vector<double> correlations;
  for (Index j = 0; j < Z.cols(); j += 2) correlations.push_back(Z.col(j).dot(Z.col(j + 1)));
  ordered = median(correlations) > 0.75;
  // The variance of a row's sum, over what it would be for independent columns.
  rows_vary_in_level = Z.rowwise().sum().squaredNorm() / static_cast<double>(Z.cols()) > 4;
}

}  // namespace rpensemble::detail
