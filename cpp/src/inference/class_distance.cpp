#include "inference/class_distance.hpp"

#include <algorithm>

#include "algebra/cholesky.hpp"

namespace rpensemble::detail {
namespace {

/// In units of a row's mean squared length.
constexpr double kPenalty = 0.003;

/// With zeros after the last column, to a whole vector.
RowMatrix padded(const RowMatrix& matrix) {
  RowMatrix result = RowMatrix::Zero(matrix.rows(), round_up(matrix.cols(), 8));
  result.leftCols(matrix.cols()) = matrix;
  return result;
}

/// `right` has to be padded.
RowMatrix times(const RowMatrix& left, const RowMatrix& right) {
  RowMatrix result(left.rows(), right.cols());
  multiply(packed_product(left.data(), right.data(), result.data(), left.rows(), left.cols(),
                          right.cols()));
  return result;
}

}  // namespace

ClassDistance::ClassDistance(const TrainingSet& set, Index split, Weights weights, Job& job)
    : features_(numbers_below(set.features.n_features())) {
  const std::vector<double> merits = weights == Weights::equal
                                         ? std::vector<double>(features_.size(), 1)
                                         : set.screen(Screening::means, 2, split, job);
  std::ranges::stable_sort(features_, std::greater(), [&](Index f) { return merits[f]; });
  features_.resize(std::min<Index>(std::ssize(features_), kMostFeatures));
  std::ranges::sort(features_);
  const Rows training = set.training_rows(split);
  RowMatrix rows = read(set.features, training, job);
  const Index n = rows.rows();
  lowest_ = rows.colwise().minCoeff();
  highest_ = rows.colwise().maxCoeff();
  centers_ = rows.colwise().mean();
  const Eigen::RowVectorXd deviations = (rows.rowwise() - centers_).colwise().norm() / std::sqrt(n);
  inverse_deviations_ = (deviations.array() > 1e-6).select(deviations.cwiseInverse(), 0);
  factors_ = (as_array(merits)(features_) + 1e-30).sqrt();
  factors_.normalize();
  scale(rows);

  const Levels levels = set.problem.study.levels().of_rows(training);
  means_ = RowMatrix::Zero(levels.count(), rows.cols());
  for (Index i = 0; i < n; ++i)
    means_.row(levels.of_row[i]) +=
        rows.row(i) / static_cast<double>(levels.sizes[levels.of_row[i]]);
  for (Index i = 0; i < n; ++i) rows.row(i) -= means_.row(levels.of_row[i]);
  const auto feature = [&](Index f, double* out) { Eigen::VectorXd::Map(out, n) = rows.col(f); };
  RowMatrix system = gram_matrix<double>(feature, rows.cols(), n, job);
  system.diagonal().array() += kPenalty;
  whitener_ = times(rows.transpose(),
                    padded(Cholesky(std::move(system), job).inverse(job).leftCols(n).transpose()));
  whitened_means_ = times(means_, whitener_);
}

RowMatrix ClassDistance::read(const Features& all, const Rows& rows, Job& job) const {
  RowMatrix result(rows.size(), features_.size());
  Buffer<float> buffer;
  for (Index j = 0; j < result.cols(); ++j) {
    const float* column = all.columns(features_[j], 1, buffer, job);
    result.col(j) = Eigen::VectorXf::Map(column, all.n_rows())(rows).cast<double>();
  }
  return result;
}

/// Far cells grow only as their logarithm, so that a few cannot decide everything.
void ClassDistance::scale(RowMatrix& rows) const {
  constexpr float kKnee = 2;
  Eigen::RowVectorXf scores;
  for (auto row : rows.rowwise()) {
    scores = (row - centers_).cwiseProduct(inverse_deviations_).cast<float>();
    kernels::active().asinh(scores.data(), scores.size(), 1 / kKnee);
    row = kKnee * scores.cast<double>().cwiseProduct(factors_);
  }
}

std::vector<ClassDistance::Measure> ClassDistance::measure(RowMatrix rows) const {
  std::vector<Measure> result;
  for (const auto row : rows.rowwise()) {
    const Index count =
        (row.array() < lowest_.array() - 1e-5 || row.array() > highest_.array() + 1e-5).count();
    result.push_back({0, ratio(count, rows.cols())});
  }
  scale(rows);
  const RowMatrix whitened = times(rows, whitener_);
  for (Index i = 0; i < rows.rows(); ++i) {
    const double least = ((means_.rowwise() - rows.row(i)).rowwise().squaredNorm() -
                          (whitened_means_.rowwise() - whitened.row(i)).rowwise().squaredNorm())
                             .minCoeff();
    result[i].log_distance = std::log(std::max(least, 1e-9));
  }
  return result;
}

}  // namespace rpensemble::detail
