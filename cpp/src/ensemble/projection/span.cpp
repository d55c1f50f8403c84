// The Gram matrix of the rows is X X^T = L L^T. The rows of L are their coordinates in the basis
// X^T L^-T. Unlike an eigenbasis, that changes smoothly with the data, so rounding redraws nothing.
#include "ensemble/projection/span.hpp"

#include <algorithm>

#include "algebra/cholesky.hpp"
#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

void Span::locate(const float* points, Index n_features, Index width, float* coordinates) const {
  auto product = packed_product(basis.data(), points, coordinates, rank, n_features, width);
  product.a_row_stride = 1;
  product.a_column_stride = rank;
  multiply(product);
}

void Span::split(float* points, Index n_features, Index width, float* coordinates) const {
  locate(points, n_features, width, coordinates);
  const auto negate = [&] {
    std::transform(coordinates, coordinates + rank * width, coordinates, std::negate());
  };
  negate();
  add(coordinates, n_features, width, points);
  negate();
}

void Span::add(const float* coordinates, Index n_features, Index width, float* points) const {
  auto product = packed_product(basis.data(), coordinates, points, n_features, rank, width);
  product.accumulate = true;
  multiply(product);
}

SpannedRows find_span(const float* columns, Index n_features, Index n, Index stride, Job& job) {
  const auto feature = [&](Index f, double* out) { std::copy_n(columns + f * stride, n, out); };
  const Cholesky factor(gram_matrix<double>(feature, n_features, n, job), job);
  const Index rank = factor.rank();
  SpannedRows result = {{rank, {}}, Buffer<float>(n * rank), std::vector<std::int32_t>(n)};
  for (Index i = 0; i < n; ++i) {
    for (std::int32_t& r = result.depths[i]; r < rank && factor.pivots[r] <= i; ++r) {
      result.coordinates[i * rank + r] = static_cast<float>(factor.upper(r, i));
    }
  }

  const Index width = round_up(rank, 8);
  RowMatrix weights = RowMatrix::Zero(n, width);
  weights.leftCols(rank) = factor.inverse(job).leftCols(n).transpose();
  job.checkpoint();
  result.span.basis.resize(n_features * rank + kernels::kMaxLanes);
  constexpr Index kChunk = 128;
  std::vector<Buffer<double>> buffers(job.n_threads());
  const double cost = static_cast<double>(n * n * n_features) / 100;
  job.for_ranges(n_features, kChunk, cost, [&](Index begin, Index end, Index thread) {
    double* chunk = room(buffers[thread], kChunk * (stride + width));
    double* out = chunk + kChunk * stride;
    std::copy_n(columns + begin * stride, (end - begin) * stride, chunk);
    for (Index band = 0; band < rank; band += kBand) {
      const Index depth = factor.pivots[std::min(rank, band + kBand) - 1] + 1;
      auto product =
          packed_product(chunk, weights.data() + band, out + band, end - begin, depth, width);
      product.a_row_stride = stride;
      product.width = std::min(kBand, width - band);
      multiply(product);
    }
    for (Index f = begin; f < end; ++f) {
      std::transform(out + (f - begin) * width, out + (f - begin) * width + rank,
                     &result.span.basis[f * rank], [](double x) { return static_cast<float>(x); });
    }
  });
  return result;
}

}  // namespace rpensemble::detail
