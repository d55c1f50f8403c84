// The Gram matrix of the rows is X X^T = L L^T. The rows of L are their coordinates in the basis
// X^T L^-T. Unlike an eigenbasis, that changes smoothly with the data, so rounding redraws nothing.
#include "projection/span.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {
namespace {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index kFeatureChunk = 128;
/// The triangular products go in bands of this many columns.
constexpr Index kBand = 32;

/// Entries on and above the diagonal, padded to `stride`.
RowMatrix gram_matrix(const float* columns, Index n_features, Index n, Index stride, Job& job) {
  // A fixed number of partial sums makes the result the same on any number of threads.
  const Index n_parts = std::clamp<Index>((Index{1} << 22) / (stride * stride), 2, 4);
  std::vector<RowMatrix> parts(n_parts, RowMatrix::Zero(n, stride));
  const double cost = static_cast<double>(n * n * n_features) / 100;
  job.for_each(n_parts, cost, [&](Index part, Index) {
    Buffer<double> chunk(kFeatureChunk * stride);
    for (Index first = part * kFeatureChunk; first < n_features; first += n_parts * kFeatureChunk) {
      job.checkpoint();
      const Index count = std::min(kFeatureChunk, n_features - first);
      std::copy_n(columns + first * stride, count * stride, chunk.data());
      for (Index band = 0; band < n; band += kBand) {
        kernels::active().multiply_doubles({.a = chunk.data(),
                                            .a_row_stride = 1,
                                            .a_column_stride = stride,
                                            .b = chunk.data() + band,
                                            .b_stride = stride,
                                            .c = parts[part].data() + band,
                                            .c_stride = stride,
                                            .rows = std::min(n, band + kBand),
                                            .depth = count,
                                            .width = std::min(kBand, round_up(n - band, 8)),
                                            .accumulate = true});
      }
    }
  });
  for (Index part = 1; part < n_parts; ++part) parts[0] += parts[part];
  return std::move(parts[0]);
}

/// row -= weights^T rows, from column `first` on.
void subtract_rows(const Eigen::VectorXd& weights, const RowMatrix& rows, Index first, Index end,
                   double* row) {
  const Eigen::VectorXd negated = -weights;
  kernels::active().multiply_doubles({.a = negated.data(),
                                      .a_column_stride = 1,
                                      .b = rows.data() + first,
                                      .b_stride = rows.cols(),
                                      .c = row + first,
                                      .rows = 1,
                                      .depth = weights.size(),
                                      .width = round_up(end - first, 8),
                                      .accumulate = true});
}

}  // namespace

void Span::split(float* points, Index n_features, Index width, float* coordinates) const {
  kernels::active().multiply_floats({.a = basis.data(),
                                     .a_row_stride = 1,
                                     .a_column_stride = rank,
                                     .b = points,
                                     .b_stride = width,
                                     .c = coordinates,
                                     .c_stride = width,
                                     .rows = rank,
                                     .depth = n_features,
                                     .width = width});
  const auto negate = [&] {
    std::transform(coordinates, coordinates + rank * width, coordinates, std::negate());
  };
  negate();
  add(coordinates, n_features, width, points);
  negate();
}

void Span::add(const float* coordinates, Index n_features, Index width, float* points) const {
  kernels::active().multiply_floats({.a = basis.data(),
                                     .a_row_stride = rank,
                                     .a_column_stride = 1,
                                     .b = coordinates,
                                     .b_stride = width,
                                     .c = points,
                                     .c_stride = width,
                                     .rows = n_features,
                                     .depth = rank,
                                     .width = width,
                                     .accumulate = true});
}

SpannedRows find_span(const float* columns, Index n_features, Index n, Index stride, Job& job) {
  // Row r of `upper` is column r of L. Row r of `inverse` gives basis vector r from the rows of X.
  RowMatrix upper = gram_matrix(columns, n_features, n, stride, job);
  RowMatrix inverse = RowMatrix::Zero(n, stride);
  SpannedRows result;
  Index& rank = result.span.rank;
  std::vector<Index> pivots;
  for (Index i = 0; i < n; ++i) {
    job.checkpoint();
    const double length = upper(i, i);
    const Eigen::VectorXd known = upper.col(i).head(rank);
    subtract_rows(known, upper, i / 8 * 8, n, upper.row(i).data());
    // A row that the earlier ones span, up to the rounding of floats, adds no direction.
    if (upper(i, i) > 1e-11 * length && length > 0) {
      const double scale = 1 / std::sqrt(upper(i, i));
      upper.row(rank) = upper.row(i) * scale;
      subtract_rows(known, inverse, 0, i, inverse.row(rank).data());
      inverse(rank, i) = 1;
      inverse.row(rank++) *= scale;
      pivots.push_back(i);
    }
    result.depths.push_back(static_cast<std::int32_t>(rank));
  }
  result.coordinates.resize(n * rank);
  for (Index i = 0; i < n; ++i) {
    for (Index r = 0; r < result.depths[i]; ++r) {
      result.coordinates[i * rank + r] = static_cast<float>(upper(r, i));
    }
  }

  const Index width = round_up(rank, 8);
  RowMatrix weights = RowMatrix::Zero(n, width);
  weights.leftCols(rank) = inverse.topLeftCorner(rank, n).transpose();
  result.span.basis.resize(n_features * rank);
  std::vector<Buffer<double>> buffers(job.n_threads());
  const double cost = static_cast<double>(n * n * n_features) / 100;
  job.for_ranges(n_features, kFeatureChunk, cost, [&](Index begin, Index end, Index thread) {
    double* chunk = room(buffers[thread], kFeatureChunk * (stride + width));
    double* out = chunk + kFeatureChunk * stride;
    std::copy_n(columns + begin * stride, (end - begin) * stride, chunk);
    for (Index band = 0; band < rank; band += kBand) {
      kernels::active().multiply_doubles({.a = chunk,
                                          .a_row_stride = stride,
                                          .a_column_stride = 1,
                                          .b = weights.data() + band,
                                          .b_stride = width,
                                          .c = out + band,
                                          .c_stride = width,
                                          .rows = end - begin,
                                          .depth = pivots[std::min(rank, band + kBand) - 1] + 1,
                                          .width = std::min(kBand, width - band)});
    }
    for (Index f = begin; f < end; ++f) {
      std::transform(out + (f - begin) * width, out + (f - begin) * width + rank,
                     &result.span.basis[f * rank], [](double x) { return static_cast<float>(x); });
    }
  });
  return result;
}

}  // namespace rpensemble::detail
