#include "algebra/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/buffer.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kVector = 8;

/// Adds `weights` times rows of `matrix` from `source` on to its rows from `target` on, within
/// columns [first, end).
void add_rows(const RowMatrix& weights, RowMatrix& matrix, Index source, Index target, Index first,
              Index end, Job& job) {
  const Index stride = matrix.cols();
  const auto add = [&](Index begin, Index stop, Index) {
    multiply({.a = weights.data(),
              .a_row_stride = weights.cols(),
              .a_column_stride = 1,
              .b = matrix.data() + source * stride + first + begin,
              .b_stride = stride,
              .c = matrix.data() + target * stride + first + begin,
              .c_stride = stride,
              .rows = weights.rows(),
              .depth = weights.cols(),
              .width = round_up(stop - begin, kVector),
              .accumulate = true});
  };
  if (weights.size() == 0) return;
  if (weights.size() < 1024) return add(0, end - first, 0);
  job.for_ranges(end - first, 160, static_cast<double>(weights.size() * (end - first)) / 50, add);
}

}  // namespace

RowMatrix padded_square(Index n) { return RowMatrix::Zero(n, round_up(n, kVector)); }

// A band of rows first takes what the rows above it explain, and then each row takes the rest.
Cholesky::Cholesky(RowMatrix gram, Job& job) : upper(std::move(gram)) {
  const Index n = upper.rows();
  const Eigen::VectorXd squared_lengths = upper.diagonal();
  RowMatrix weights;
  for (Index band = 0; band < n; band += kBand) {
    const Index height = std::min(kBand, n - band);
    const Index above = rank();
    weights = -upper.block(0, band, above, height).transpose();
    add_rows(weights, upper, 0, band, band, n, job);
    for (Index i = band; i < band + height; ++i) {
      const Index r = rank();
      weights = -upper.block(above, i, r - above, 1).transpose();
      add_rows(weights, upper, above, i, i / kVector * kVector, n, job);
      // A vector that the earlier ones span, up to the rounding of floats, adds no direction.
      if (!(upper(i, i) > 1e-11 * squared_lengths[i])) continue;
      const double scale = 1 / std::sqrt(upper(i, i));
      upper.row(r).segment(i, n - i) = upper.row(i).segment(i, n - i) * scale;
      upper.row(r).head(i).setZero();
      pivots.push_back(i);
    }
  }
}

RowMatrix Cholesky::inverse(Job& job) const {
  RowMatrix result = RowMatrix::Zero(rank(), upper.cols());
  RowMatrix weights;
  for (Index band = 0; band < rank(); band += kBand) {
    const Index height = std::min(kBand, rank() - band);
    weights = -upper(Eigen::seqN(0, band), std::span(pivots).subspan(band, height)).transpose();
    add_rows(weights, result, 0, band, 0, pivots[band], job);
    for (Index r = band; r < band + height; ++r) {
      weights = -upper.block(band, pivots[r], r - band, 1).transpose();
      add_rows(weights, result, band, r, 0, pivots[r], job);
      result(r, pivots[r]) = 1;
      result.row(r).head(pivots[r] + 1) /= upper(r, pivots[r]);
    }
  }
  return result;
}

Eigen::MatrixXd Cholesky::solve(Eigen::MatrixXd right_sides) const {
  const Index n = upper.rows();
  Eigen::VectorXd whitened(rank());
  for (auto x : right_sides.colwise()) {
    for (Index r = 0; r < rank(); ++r) {
      const Index i = pivots[r];
      whitened[r] = x[i] / upper(r, i);
      x.tail(n - i) -= whitened[r] * upper.row(r).segment(i, n - i).transpose();
    }
    x.setZero();
    for (Index r = rank(); r-- > 0;) {
      const Index i = pivots[r];
      x[i] = (whitened[r] - upper.row(r).segment(i, n - i).dot(x.tail(n - i))) / upper(r, i);
    }
  }
  return right_sides;
}

}  // namespace rpensemble::detail
