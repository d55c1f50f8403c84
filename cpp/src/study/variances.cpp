// Where a typical feature's variance lies: between groups, between the levels of one group, or
// between rows. Each part is a mean square, pooled over the normal scores of many columns.
#include "data/columns.hpp"
#include "data/ranks.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {
namespace {

using Eigen::ArrayXd;

/// The rows of one level in one group.
struct Cell {
  Index group;
  Index level;
  double size;
};

/// Of the cells' means around a fit of groups and levels, each times its size.
double squares_beyond_groups(const std::vector<Cell>& cells, ArrayXd means, Index n_sets) {
  ArrayXd totals(n_sets);
  ArrayXd sizes(n_sets);
  for (int sweep = 0; sweep < 16; ++sweep) {
    const auto set_of = sweep % 2 == 0 ? &Cell::group : &Cell::level;
    totals = sizes = 0;
    for (Index c = 0; c < means.size(); ++c) {
      totals[cells[c].*set_of] += cells[c].size * means[c];
      sizes[cells[c].*set_of] += cells[c].size;
    }
    for (Index c = 0; c < means.size(); ++c)
      means[c] -= totals[cells[c].*set_of] / sizes[cells[c].*set_of];
  }
  return (as_array(collect(cells, &Cell::size)) * means.square()).sum();
}

/// One over the number of independent columns that these are worth: the mean squared cosine of two
/// rows of different groups.
double dependence_of(const Eigen::MatrixXd& residuals, const Rows& groups) {
  Eigen::Array2d sums = {0, 1e-300};
  Random random(0);
  for (int i = 0; i < 300; ++i) {
    const Index a = random.below(residuals.rows());
    const Index b = random.below(residuals.rows());
    if (groups[a] == groups[b]) continue;
    sums += Eigen::Array2d(std::pow(residuals.row(a).dot(residuals.row(b)), 2),
                           residuals.row(a).squaredNorm() * residuals.row(b).squaredNorm());
  }
  return sums[0] / sums[1];
}

}  // namespace

Study Study::with_variances_in(const MatrixView& X, Job& job) const {
  if (groups_.empty()) return *this;
  const Eigen::ArrayXXi counts = table();
  Eigen::ArrayXXi numbers = counts;
  std::vector<Cell> cells;
  for (Index group = 0; group < counts.rows(); ++group) {
    for (Index k = 0; k < counts.cols(); ++k) {
      numbers(group, k) = static_cast<int>(cells.size());
      if (counts(group, k) > 0) cells.push_back({group, k, static_cast<double>(counts(group, k))});
    }
  }
  const auto cell_of = [&](Index row) { return numbers(groups_[row], levels().of_row[row]); };
  const Rows columns = evenly_below(X.n_columns, std::clamp<Index>(400'000 / n_rows(), 50, 1000));
  // For each column: between rows, between cells beyond their groups, and between all cells.
  Eigen::ArrayX3d squares = Eigen::ArrayX3d::Zero(std::ssize(columns), 3);
  Eigen::MatrixXd residuals(n_rows(), columns.size());
  for_each_column(X, columns, job, [&](Index j, const Column& column) {
    thread_local RankScorer to_scores;
    std::vector<double> scores = all_cells(column, n_rows());
    to_scores(scores);
    ArrayXd means = ArrayXd::Zero(std::ssize(cells));
    for (Index row = 0; row < n_rows(); ++row)
      means[cell_of(row)] += scores[row] / cells[cell_of(row)].size;
    for (Index row = 0; row < n_rows(); ++row)
      residuals(row, j) = scores[row] - means[cell_of(row)];
    squares(j, 0) = residuals.col(j).squaredNorm();
    squares(j, 1) = squares_beyond_groups(cells, means, std::max(counts.rows(), counts.cols()));
    squares(j, 2) = (means - means.mean()).square().mean();
  });

  const Rows families = linked_levels();
  const Index n_links = levels().count() - (std::ranges::max(families) + 1);
  const Index of_rows = n_rows() - std::ssize(cells);
  const Index of_cells = std::ssize(cells) - n_groups() - n_links;
  const Eigen::Array3d pooled = squares.colwise().mean().max(1e-9);
  // Against the rows, the cells' mean square is 1 unless they are replicates.
  const double excess = ratio(pooled[1], of_cells) / ratio(pooled[0], of_rows);
  const double error =
      std::sqrt((ratio(2, of_cells) + ratio(2, of_rows)) * dependence_of(residuals, groups_));
  const bool has_replicates = of_cells > 0 && of_rows > 0 && excess > 1 + std::max(0.1, 4 * error);
  if (of_rows + of_cells == 0) return *this;
  const double row =
      has_replicates ? ratio(pooled[0], of_rows) : ratio(pooled[0] + pooled[1], of_rows + of_cells);
  Study result = *this;
  result.variances_.cell = has_replicates ? (excess - 1) * ratio(cells.size(), n_rows()) : 0;
  const double sampling = as_array(collect(cells, &Cell::size)).inverse().mean();
  result.variances_.group = std::max(pooled[2] / row - sampling, result.variances_.cell);
  return result;
}

}  // namespace rpensemble::detail
