#include "data/thinning.hpp"

#include <cmath>

#include "data/columns.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

double draw_binomial(double n, double chance, Random& random) {
  if (n > 40) {
    const double drawn = n * chance + std::sqrt(n * chance * (1 - chance)) * random.normal();
    return std::clamp(std::round(drawn), 0.0, n);
  }
  double count = 0;
  for (Index i = std::lround(n); i > 0; --i) count += random.uniform() < chance ? 1 : 0;
  return count;
}

/// The low end of a column.
struct LowEnd {
  double least = std::numeric_limits<double>::infinity();
  Index n_at_least = 0;
  bool has_zeros = false;
  bool has_gaps = false;
};

/// The least values are those other than 0.
std::vector<LowEnd> find_low_ends(const MatrixView& X, Job& job) {
  std::vector<LowEnd> ends(X.n_columns);
  for_each_column(X, numbers_below(X.n_columns), job, [&](Index j, const Column& column) {
    LowEnd& end = ends[j];
    end.has_zeros = column.n_zeros > 0;
    for (const double value : column.values) {
      end.least = value != 0 && value < end.least ? value : end.least;
      end.has_zeros = end.has_zeros || value == 0;
      end.has_gaps = end.has_gaps || std::isnan(value);
    }
    end.n_at_least = std::ranges::count(column.values, end.least);
  });
  return ends;
}

std::optional<OwnedMatrix> without_floor(const MatrixView& X, Job& job) {
  const std::vector<LowEnd> ends = find_low_ends(X, job);
  const auto is_filled = [&](const LowEnd& end) {
    return end.least > 0 && end.n_at_least >= std::max<Index>(X.n_rows / 10, 3) &&
           end.n_at_least < X.n_rows;
  };
  if (std::ranges::any_of(ends, &LowEnd::has_zeros)) return {};
  const double lowest = std::ranges::min_element(ends, {}, &LowEnd::least)->least;
  const bool are_counts = lowest == 1 && size_of_a_read(X, 0, {}) == 1;
  if (!are_counts && 20 * std::ranges::count_if(ends, is_filled) < X.n_columns) return {};
  const bool has_gaps = std::ranges::any_of(ends, &LowEnd::has_gaps);
  const auto clear = [&](Index row, std::span<double> cells) {
    for (Index i = 0; i < std::ssize(cells); ++i) {
      const LowEnd& end = ends[column_of(X, row, i)];
      const bool is_fill = cells[i] == end.least && (end.n_at_least > 1 || end.least == lowest);
      if (are_counts ? std::isnan(cells[i]) : is_fill) {
        cells[i] = 0;
      } else if (are_counts && !has_gaps) {
        --cells[i];
      }
    }
  };
  return OwnedMatrix::edited(X, {}, clear, job);
}

std::optional<OwnedMatrix> without_logarithm(const MatrixView& X, Job& job) {
  const OwnedMatrix sample(X, evenly_below(X.n_rows, 5));
  const auto are_counts = [](const MatrixView& rows) { return sizes_of_reads(rows, {})[0] > 0; };
  double largest = 0;
  for (Index row = 0; row < sample.view().n_rows; ++row)
    for_each_nonzero(sample.view(), row, [&](Index, double x) { largest = std::max(largest, x); });
  if (largest > 30 || are_counts(sample.view())) return {};
  for (const double log_base : {std::numbers::ln2, 1.0, std::numbers::ln10}) {
    const auto invert = [=](Index, std::span<double> cells) {
      for (double& cell : cells) cell = std::expm1(cell * log_base);
    };
    if (are_counts(OwnedMatrix::edited(sample.view(), {}, invert, job).view()))
      return OwnedMatrix::edited(X, {}, invert, job);
  }
  return {};
}

}  // namespace

std::vector<double> sizes_of_reads(const MatrixView& X, const Rows& exempt) {
  auto sizes =
      collect(numbers_below(X.n_rows), [&](Index row) { return size_of_a_read(X, row, exempt); });
  std::vector<double> known = sizes;
  std::erase(known, 0.0);
  if (2 * known.size() < sizes.size()) return std::vector<double>(X.n_rows);
  // A row whose least count is large hides its unit, and is then among the deepest.
  std::ranges::replace(sizes, 0.0, std::ranges::min(known));
  return sizes;
}

OwnedMatrix thin_rows(const MatrixView& X, const Rows& exempt, const std::vector<double>& shares,
                      Job& job) {
  require_length("The shares to keep", std::ssize(shares), X.n_rows, "rows");
  const std::vector<double> reads = sizes_of_reads(X, exempt);
  const std::vector<LowEnd> ends = find_low_ends(X, job);
  const bool has_zeros = std::ranges::any_of(ends, &LowEnd::has_zeros);
  const auto thin = [&](Index row, std::span<double> cells) {
    for (Index i = 0; shares[row] < 1 && i < std::ssize(cells); ++i) {
      double& cell = cells[i];
      const Index j = column_of(X, row, i);
      const LowEnd& end = ends[j];
      if (!(cell > 0)) continue;
      if (reads[row] > 0) {
        Random random(derive(0, Stream::thinning, row, j));
        cell = draw_binomial(cell / reads[row], shares[row], random) * reads[row] / shares[row];
      } else if (cell * shares[row] < end.least && (end.has_zeros || end.has_gaps)) {
        cell = 0;
      }
      // In a table without zeros, a gap stands for one.
      if (cell == 0 && !has_zeros && end.has_gaps) cell = std::nan("");
    }
  };
  return OwnedMatrix::edited(X, exempt, thin, job);
}

OwnedMatrix at_one_depth(const MatrixView& X, const Depth& depth, const std::vector<double>& shares,
                         Job& job) {
  return depth.divide(shares.empty() ? X : thin_rows(X, depth.exempt(), shares, job).view(), job);
}

std::optional<OwnedMatrix> as_measured(const MatrixView& X, Job& job) {
  auto counts = without_logarithm(X, job);
  return counts ? counts : without_floor(X, job);
}

}  // namespace rpensemble::detail
