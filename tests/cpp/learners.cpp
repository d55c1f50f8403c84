// The exact learners against plain linear algebra, on held-out rows.
#include <Eigen/LU>

#include "learners/learner.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace detail;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kClasses = 3;
constexpr Index kTrained = 45;
constexpr Index kTested = 12;

/// Unequal classes, and one split.
struct Study {
  explicit Study(Index p) : blobs(kTrained + kTested, p, 4, 1) {
    for (int& label : blobs.y) label %= kClasses;
    const MatrixXd rows = MatrixXd::Map(blobs.values.data(), p, blobs.n).transpose();
    X = rows.rowwise() - rows.colwise().mean();
    X = X.colwise().normalized() * std::sqrt(blobs.n);
  }

  [[nodiscard]] MatrixXd held_out(std::string_view kind, const LearnerSettings& settings) const {
    Job job({});
    const Labels labels(blobs.data(), false, job);
    Problem problem(labels, labels.costs({}));
    problem.reference = numbers_below(blobs.n);
    problem.splits = {
        {numbers_below(kTrained), {problem.reference.begin() + kTrained, problem.reference.end()}}};
    const Features features(blobs.X(), standard_scores(blobs.X(), job), job);
    const LearnerFit fit = fit_learner(kind, {features, problem}, settings, job);
    MatrixXd scores(kClasses, kTested);
    for (Index i = 0; i < kTested; ++i) fit.held_out.mean(kTrained + i, scores.col(i).data());
    return scores.transpose();
  }

  /// Least squares with an intercept, in which every class weighs the same.
  [[nodiscard]] MatrixXd regression(const MatrixXd& kernel, double penalty) const {
    MatrixXd system = MatrixXd::Ones(kTrained + 1, kTrained + 1);
    system.topLeftCorner(kTrained, kTrained) = kernel.topLeftCorner(kTrained, kTrained);
    system(kTrained, kTrained) = 0;
    MatrixXd targets = MatrixXd::Zero(kTrained + 1, kClasses);
    for (Index i = 0; i < kTrained; ++i) {
      const auto size = std::count(blobs.y.begin(), blobs.y.begin() + kTrained, blobs.y[i]);
      system(i, i) += penalty * kClasses * static_cast<double>(size) / kTrained;
      targets(i, blobs.y[i]) = 1;
    }
    MatrixXd tested = MatrixXd::Ones(kTested, kTrained + 1);
    tested.leftCols(kTrained) = kernel.bottomLeftCorner(kTested, kTrained);
    return (tested * system.partialPivLu().solve(targets)).array() - 1.0 / kClasses;
  }

  Blobs blobs;
  MatrixXd X;
};

bool agree(const MatrixXd& found, const MatrixXd& expected, double tolerance = 1e-4) {
  return (found - expected).cwiseAbs().maxCoeff() < tolerance;
}

TEST(ridge_by_rows_and_by_features) {
  for (const Index p : {200, 9}) {
    const Study study(p);
    // By features, the unit of the penalty comes from the training rows alone.
    CHECK(agree(study.held_out("ridge", {.penalty = 0.3}),
                study.regression(study.X * study.X.transpose() / p, 0.3), p > 50 ? 1e-4 : 5e-3));
  }
}

TEST(kernel_ridge) {
  const Study study(20);
  const Index n = study.blobs.n;
  const MatrixXd distances = MatrixXd::NullaryExpr(
      n, n, [&](Index i, Index j) { return (study.X.row(i) - study.X.row(j)).norm(); });
  VectorXd sorted = distances.reshaped();
  std::sort(sorted.begin(), sorted.end());
  const Eigen::ArrayXXd relative = distances / sorted[n + n * (n - 1) / 2];
  CHECK(agree(study.held_out("kernel_ridge", {.penalty = 0.1, .decay = 4}),
              study.regression((-4 * relative.square()).exp(), 0.1)));
  CHECK(agree(study.held_out("kernel_ridge", {.penalty = 0.1, .decay = 2, .exponential = true}),
              study.regression((-2 * relative).exp(), 0.1), 1e-3));
}

TEST(class_subspaces_are_regularised_mahalanobis_distances) {
  const Study study(30);
  MatrixXd expected(kTested, kClasses);
  for (int k = 0; k < kClasses; ++k) {
    Rows rows = numbers_below(kTrained);
    std::erase_if(rows, [&](Index row) { return study.blobs.y[row] != k; });
    const MatrixXd centred = study.X.rowwise() - study.X(rows, Eigen::all).colwise().mean();
    const MatrixXd own = centred(rows, Eigen::all);
    const MatrixXd scatter = own.transpose() * own + 0.1 * 30 * MatrixXd::Identity(30, 30);
    const MatrixXd gaps = centred.bottomRows(kTested);
    expected.col(k) = -(0.1 * gaps * scatter.inverse() * gaps.transpose()).diagonal().array().log();
  }
  CHECK(agree(study.held_out("class_subspaces", {.penalty = 0.1}), expected, 1e-3));
}

}  // namespace
}  // namespace testing
