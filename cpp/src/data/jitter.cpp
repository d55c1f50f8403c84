#include "data/jitter.hpp"

#include <cmath>

namespace rpensemble::detail {
namespace {

constexpr double kMostJitter = 0.1;

/// NaN is.
bool is_near_whole(double value) { return !(std::abs(value - std::rint(value)) >= kMostJitter); }

/// Whether a row's first cells are whole numbers, or NaN.
bool starts_whole(const MatrixView& X, Index row, Index n_cells) {
  const Index first = X.is_sparse() ? X.row_starts[row] : 0;
  const Index end = std::min(X.is_sparse() ? X.row_starts[row + 1] : X.n_columns, first + n_cells);
  for (Index i = first; i < end; ++i) {
    const double value = X.is_sparse() ? X.doubles[i] : X.at(row, i);
    if (std::abs(value - std::rint(value)) > 0) return false;
  }
  return true;
}

/// Jitter would show in a row's first cells, which spares reading the others.
bool may_be_shaken(const MatrixView& X, Index row) { return !starts_whole(X, row, 4); }

OwnedMatrix with_rows_rounded(const MatrixView& X, Job& job) {
  const auto round = [&](Index row, std::span<double> cells) {
    if (!may_be_shaken(X, row) || !std::ranges::all_of(cells, is_near_whole)) return;
    for (double& cell : cells) cell = std::rint(cell) + 0.0;
  };
  return OwnedMatrix::edited(X, {}, round, job);
}

bool holds_shaken_numbers(const MatrixView& X) {
  std::vector<bool> has_number(X.n_columns);
  Index n_numbers = 0;
  Index n_inexact = 0;
  for (Index row = 0; row < X.n_rows; ++row) {
    bool is_near = true;
    for_each_nonzero(X, row, [&](Index j, double value) {
      is_near = is_near && is_near_whole(value);
      if (!is_near || !(std::abs(value) > kMostJitter)) return;
      has_number[j] = true;
      ++n_numbers;
      n_inexact += value != std::rint(value) ? 1 : 0;
    });
    // Exact numbers beside small values are two kinds of column.
    if (!is_near || (n_numbers > 20 && 2 * n_inexact < n_numbers)) return false;
  }
  return n_inexact > 0 && 2 * std::ranges::count(has_number, true) >= X.n_columns;
}

/// If sizes have noise around their zeros, a bound between that and the least of them; else 0. The
/// noise is as often negative as positive, and lies in columns that have sizes too.
double bound_of_shaken_zeros(const MatrixView& X, Index most_rows) {
  const Rows rows = evenly_below(X.n_rows, most_rows);
  double noise = 0;
  for (const Index row : rows)
    for_each_nonzero(X, row, [&](Index, double x) { noise = std::max(noise, -x); });
  if (noise == 0) return 0;
  std::array<double, 3> counts = {};
  std::vector<double> sizes;
  std::vector<int> kinds(X.n_columns);
  for (const Index row : rows) {
    for_each_nonzero(X, row, [&](Index j, double x) {
      if (x > 10 * noise) sizes.push_back(x);
      if (x <= 10 * noise) ++counts[x < 0 ? 0 : x < 3 * noise ? 1 : 2];
      kinds[j] |= x > 10 * noise ? 1 : x < 0 ? 2 : 0;
    });
  }
  if (counts[0] < 5 || counts[2] > 0 || ratio(sizes.size(), counts[0]) < 0.2) return 0;
  // A code such as 9999 among signed values is no size.
  const double middle = upper_median(sizes);
  const bool are_varied = ratio(std::ranges::count(sizes, middle), sizes.size()) < 0.2;
  const bool are_mixed = std::ranges::count(kinds, 3) > std::ranges::count(kinds, 2);
  return are_varied && (are_mixed || most_rows < X.n_rows) ? 3 * noise : 0;
}

}  // namespace

std::optional<OwnedMatrix> without_jitter(const MatrixView& X, Job& job) {
  // Fewer cells may look so by chance.
  if (X.n_rows * X.n_columns < 50) return {};
  if (holds_shaken_numbers(X)) return with_rows_rounded(X, job);
  if (bound_of_shaken_zeros(X, ceil_div(2000, X.n_columns)) == 0) return {};
  const double bound = bound_of_shaken_zeros(X, X.n_rows);
  if (bound == 0) return {};
  const auto clear = [=](Index, std::span<double> cells) {
    for (double& cell : cells) cell = cell < bound ? 0 : cell;
  };
  return OwnedMatrix::edited(X, {}, clear, job);
}

bool holds_whole_numbers(const MatrixView& X) {
  return std::ranges::all_of(numbers_below(X.n_rows),
                             [&](Index row) { return starts_whole(X, row, X.n_columns); });
}

std::optional<OwnedMatrix> round_shaken_rows(const MatrixView& X, Job& job) {
  if (std::ranges::none_of(numbers_below(X.n_rows), [&](Index i) { return may_be_shaken(X, i); }))
    return {};
  return with_rows_rounded(X, job);
}

}  // namespace rpensemble::detail
