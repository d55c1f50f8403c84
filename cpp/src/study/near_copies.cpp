// Rows that repeat another but for rounding, or for noise that is far below their level's own.
#include <cmath>

#include "study/study.hpp"

namespace rpensemble::detail {
namespace {

/// Of the usual difference between two cells of a column.
constexpr double kNear = 0.01;
constexpr Index kSketchedColumns = 16;
/// Rows are sorted along a direction, and compared with so many that follow.
constexpr Index kFollowers = 8;
/// Rows of fewer columns, or more rows, lie near each other by chance.
constexpr Index kFewestCompared = 8;
constexpr Index kMostCompared = 20'000;

/// The mean difference of two rows' cells, each over that of the first from some others.
double relative_difference(const MatrixView& X, Index a, Index b, const Rows& others) {
  double sum = 0;
  double count = 1e-9;
  for (const Index j : evenly_below(X.n_columns, 2000)) {
    const double gap = std::abs(X.at(a, j) - X.at(b, j));
    double usual = 0;
    for (const Index other : others) usual += std::abs(X.at(a, j) - X.at(other, j));
    if (!(usual + gap > 0)) continue;
    sum += std::min(gap * static_cast<double>(others.size()) / usual, 1.0);
    ++count;
  }
  return count >= kFewestCompared ? sum / count : 1;
}

}  // namespace

Rows find_near_copies(const MatrixView& X, const Levels& levels) {
  const Index n = X.n_rows;
  if (X.is_sparse() || X.n_columns < kFewestCompared || n > kMostCompared) return {};
  const OwnedMatrix sketch =
      OwnedMatrix::of_columns(X, evenly_below(X.n_columns, kSketchedColumns));
  Eigen::ArrayXXd Z = RowMatrix::Map(sketch.view().doubles, n, sketch.view().n_columns);
  if ((Z == Z.round() || Z.isNaN()).all()) return {};
  Z = Z.isNaN().select(0, Z);
  Z.rowwise() -= Z.colwise().mean().eval();
  Z.rowwise() /= (Z.abs().colwise().mean() + 1e-300).eval();
  const Eigen::ArrayXd places = Z.rowwise().sum();
  if (places.hasNaN()) return {};
  Rows order = numbers_below(n);
  std::ranges::stable_sort(order, {},
                           [&](Index i) { return std::pair(levels.of_row[i], places[i]); });

  Rows originals = numbers_below(n);
  Index n_near = 0;
  Index n_further = 0;
  for (Index first = 0; const Index size : levels.sizes) {
    const Rows others = collect(evenly_below(size, 6), [&](Index i) { return order[first + i]; });
    for (Index i = first; i < first + size; ++i) {
      for (Index next = i + 1; next < std::min(i + 1 + kFollowers, first + size); ++next) {
        const auto [a, b] = std::pair(order[i], order[next]);
        if (originals[b] != b || (Z.row(a) - Z.row(b)).abs().mean() > 8 * kNear) continue;
        const double difference = relative_difference(X, a, b, others);
        if (difference < kNear) originals[b] = originals[a];
        n_near += 0 < difference && difference < kNear ? 1 : 0;
        n_further += kNear <= difference && difference < 4 * kNear ? 1 : 0;
      }
    }
    first += size;
  }
  // Rows that merely lie along a curve are more often a little further apart.
  if (n_near <= 2 * n_further || n_near < 3) return {};
  Rows earliest(n, -1);
  for (std::int32_t row = 0; row < n; ++row) {
    if (earliest[originals[row]] < 0) earliest[originals[row]] = row;
    originals[row] = earliest[originals[row]];
  }
  return originals;
}

}  // namespace rpensemble::detail
