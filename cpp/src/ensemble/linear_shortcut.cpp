#include "ensemble/linear_shortcut.hpp"

#include <algorithm>

#include "algebra/cholesky.hpp"
#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

bool LinearShortcut::pays(const Design& design, const Shape& shape, const Base& base,
                          const SortedRows& sample, Index block_size) {
  if (!base.linear() || sample.leave_one_out || shape.support > 0 ||
      design.plain_rows() == nullptr) {
    return false;
  }
  const Index p = design.n_features();
  const Index n = n_fitted(sample);
  const Index with = p * shape.d / 2 + (n_tested(sample) + shape.d) * sample.n_classes;
  // The summary costs about as much as p / d candidates, and a split has some tens of blocks.
  return with < n * shape.d * 3 / 4 && p < 5 * block_size * shape.d && p < n;
}

LinearShortcut::LinearShortcut(const Design& design, const Layout& layout, const SortedRows& sample,
                               Job& job)
    : rows_(design.plain_rows()), layout_(layout), sample_(sample), p_(design.n_features()) {
  using Row = Eigen::Map<const Eigen::RowVectorXf>;
  const Index n_classes = sample.n_classes;
  const auto row = [&](Index position) {
    return Row(rows_ + layout.order()[position] * p_, p_).cast<double>();
  };
  RowMatrix means = RowMatrix::Zero(n_classes, p_);
  for (Index k = 0; k < n_classes; ++k) {
    for (Index i = sample.fit_starts[k]; i < sample.fit_starts[k + 1]; ++i) means.row(k) += row(i);
    means.row(k) /=
        static_cast<double>(std::max<Index>(sample.fit_starts[k + 1] - sample.fit_starts[k], 1));
  }
  // With the features in reverse, the root's rows end in zeros, which the product kernel skips.
  const auto centred = [&](Index position, double* out) {
    const Index k = class_at(sample, position);
    Eigen::Map<Eigen::RowVectorXd>(out, p_) = (row(position) - means.row(k)).reverse();
  };
  const Cholesky factor(gram_matrix<double>(centred, n_fitted(sample), p_, job), job);

  // A row of zeros stands in for a scatter of rank 0.
  const Index n_rows = n_classes + std::max<Index>(factor.rank(), 1);
  summary_.resize(n_rows * p_);
  depths_.assign(n_rows, static_cast<std::int32_t>(p_));
  std::ranges::transform(means.reshaped<Eigen::RowMajor>(), summary_.begin(),
                         [](double x) { return static_cast<float>(x); });
  for (Index r = 0; r < factor.rank(); ++r) {
    depths_[n_classes + r] -= static_cast<std::int32_t>(factor.pivots[r]);
    for (Index j = 0; j < depths_[n_classes + r]; ++j) {
      summary_[(n_classes + r) * p_ + j] = static_cast<float>(factor.upper(r, p_ - 1 - j));
    }
  }
}

unsigned LinearShortcut::score(const float* coefficients, const Base& base, Scores& scores,
                               Scratch& scratch) const {
  // Short chunks stay in cache; long ones let the kernel fetch ahead once the rows do not.
  const Index chunk = n_tested(sample_) > 20'000 ? 4800 : 240;
  const kernels::Table& kernel = kernels::active();
  const BaseSpec& spec = base.spec();
  const Index n_classes = spec.n_classes;
  const Index n_contrasts = n_classes - 1;
  const Index n_rows = std::ssize(depths_);
  const auto product = [&](const float* a, Index rows, const float* b, Index columns, float* c) {
    return packed_product(a, b, c, rows, p_, columns * kernel.lanes);
  };

  float* projected = lane_room(scratch.projected, n_rows, spec.d);
  kernels::Product<float> summarise =
      product(summary_.data(), n_rows, coefficients, spec.d, projected);
  summarise.a_depths = depths_.data();
  kernel.multiply_floats(summarise);
  float* slopes = lane_room(scratch.parameters, spec.d + 1, n_contrasts);
  const unsigned ill_conditioned = kernel.fit_linear_summary(
      {spec.d, false, static_cast<float>(spec.shrinkage)}, projected, n_rows - n_classes, sample_,
      slopes, room(scratch.bytes, kernel.scratch_bytes(spec.d, n_classes, false)));
  float* directions = lane_room(scratch.directions, p_, n_contrasts);
  kernel.mix(coefficients, p_, spec.d, slopes, n_contrasts, directions);

  float* products = lane_room(scratch.products, chunk, n_contrasts);
  float* class_scores = lane_room(scratch.scores, chunk, n_classes);
  for (Index first = 0; first < n_tested(sample_); first += chunk) {
    const Index count = std::min(chunk, n_tested(sample_) - first);
    kernels::Product<float> classify = product(rows_, count, directions, n_contrasts, products);
    classify.a_rows = &layout_.order()[sample_.test_starts[0] + first];
    kernel.multiply_floats(classify);
    kernel.linear_scores(slopes + spec.d * n_contrasts * kernel.lanes, n_classes, products, count,
                         class_scores);
    if (spec.squared_error) kernel.to_probabilities(class_scores, count, n_classes, true);
    add_loss(class_scores, first, count, sample_,
             {spec.squared_error, scores.losses.data(), nullptr});
  }
  return ill_conditioned;
}

}  // namespace rpensemble::detail
