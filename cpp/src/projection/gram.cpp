#include "projection/gram.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {
namespace {

/// Entries on and above the diagonal, padded to whole vectors.
RowMatrix gram_matrix(const GramFactor::Entries& entries, Index length, Index n, Job& job) {
  const Index stride = round_up(n, 8);
  // A fixed number of partial sums makes the result the same on any number of threads.
  const Index n_parts = std::clamp<Index>((Index{1} << 22) / (stride * stride), 2, 4);
  std::vector<RowMatrix> parts(n_parts, RowMatrix::Zero(n, stride));
  const double cost = static_cast<double>(n * n * length) / 100;
  job.for_each(n_parts, cost, [&](Index part, Index) {
    Buffer<double> chunk(kGramChunk * stride);
    for (Index first = part * kGramChunk; first < length; first += n_parts * kGramChunk) {
      const Index count = std::min(kGramChunk, length - first);
      for (Index i = 0; i < count; ++i) entries(first + i, &chunk[i * stride]);
      for (Index band = 0; band < n; band += kGramBand) {
        job.checkpoint();
        kernels::active().multiply_doubles({.a = chunk.data(),
                                            .a_row_stride = 1,
                                            .a_column_stride = stride,
                                            .b = chunk.data() + band,
                                            .b_stride = stride,
                                            .c = parts[part].data() + band,
                                            .c_stride = stride,
                                            .rows = std::min(n, band + kGramBand),
                                            .depth = count,
                                            .width = std::min(kGramBand, round_up(n - band, 8)),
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

GramFactor::GramFactor(const Entries& entries, Index length, Index n, Job& job)
    : upper(gram_matrix(entries, length, n, job)), inverse(RowMatrix::Zero(n, upper.cols())) {
  for (Index i = 0; i < n; ++i) {
    job.checkpoint();
    const Index r = rank();
    const double squared_length = upper(i, i);
    const Eigen::VectorXd known = upper.col(i).head(r);
    subtract_rows(known, upper, i / 8 * 8, n, upper.row(i).data());
    // A vector that the earlier ones span, up to the rounding of floats, adds no direction.
    if (!(upper(i, i) > 1e-11 * squared_length)) continue;
    const double scale = 1 / std::sqrt(upper(i, i));
    upper.row(r) = upper.row(i) * scale;
    subtract_rows(known, inverse, 0, i, inverse.row(r).data());
    inverse(r, i) = 1;
    inverse.row(r) *= scale;
    pivots.push_back(i);
  }
}

}  // namespace rpensemble::detail
