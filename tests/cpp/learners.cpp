// The exact learners against plain linear algebra, on held-out rows.
#include <Eigen/LU>

#include "stack/learner_kinds.hpp"
#include "study/outcomes/classes.hpp"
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
struct Sample {
  explicit Sample(Index p) : blobs(kTrained + kTested, p, 4, 1) {
    for (int& label : blobs.y) label %= kClasses;
    const MatrixXd rows = MatrixXd::Map(blobs.values.data(), p, blobs.n).transpose();
    X = rows.rowwise() - rows.colwise().mean();
    X = X.colwise().normalized() * std::sqrt(blobs.n);
  }

  [[nodiscard]] MatrixXd held_out(const Learner& learner) const {
    Job job({});
    const Rows all = numbers_below(blobs.n);
    const Split split = {numbers_below(kTrained), {all.begin() + kTrained, all.end()}};
    Problem problem(study_of_classes(blobs.data(), false, job), {split});
    problem.reference = all;
    const Features features(blobs.X(), standard_scores(blobs.X(), job), job);
    return learner.cross_fit({features, problem}, {}, job).held_out.scores(split.test);
  }

  [[nodiscard]] MatrixXd held_out(std::string kind, Settings::Values settings) const {
    return held_out(*make_learner({std::move(kind), std::move(settings)}));
  }

  [[nodiscard]] Rows trained_rows(int k) const {
    Rows rows = numbers_below(kTrained);
    std::erase_if(rows, [&](Index row) { return blobs.y[row] != k; });
    return rows;
  }

  /// Of each column: the likelihood ratio of a mean for each class, with two imaginary rows.
  [[nodiscard]] Eigen::ArrayXd screening() const {
    const auto scatter = [](const MatrixXd& rows) -> Eigen::ArrayXd {
      return (rows.rowwise() - rows.colwise().mean()).colwise().squaredNorm();
    };
    Eigen::ArrayXd within = Eigen::ArrayXd::Zero(X.cols());
    for (int k = 0; k < kClasses; ++k) within += scatter(X(trained_rows(k), Eigen::indexing::all));
    return -kTrained *
           ((within / scatter(X.topRows(kTrained)) * kTrained + 2) / (kTrained + 2)).log();
  }

  /// Of columns with these weights, less those with under a quarter of the mean. Its mean diagonal
  /// is 1.
  [[nodiscard]] MatrixXd weighted_kernel(const Eigen::ArrayXd& weights) const {
    const VectorXd kept = (weights < weights.mean() / 4).select(0, weights);
    const MatrixXd kernel = X * kept.asDiagonal() * X.transpose();
    return kernel / kernel.diagonal().mean();
  }

  /// Least squares with an intercept, in which every class weighs the same.
  [[nodiscard]] MatrixXd solve(const MatrixXd& kernel, double penalty) const {
    MatrixXd system = MatrixXd::Ones(kTrained + 1, kTrained + 1);
    system.topLeftCorner(kTrained, kTrained) = kernel.topLeftCorner(kTrained, kTrained);
    system(kTrained, kTrained) = 0;
    MatrixXd targets = MatrixXd::Zero(kTrained + 1, kClasses);
    for (Index i = 0; i < kTrained; ++i) {
      const auto size = std::count(blobs.y.begin(), blobs.y.begin() + kTrained, blobs.y[i]);
      system(i, i) += penalty * kClasses * static_cast<double>(size) / kTrained;
      targets(i, blobs.y[i]) = 1;
    }
    return system.partialPivLu().solve(targets);
  }

  [[nodiscard]] MatrixXd regression(const MatrixXd& kernel, double penalty) const {
    MatrixXd tested = MatrixXd::Ones(kTested, kTrained + 1);
    tested.leftCols(kTrained) = kernel.bottomLeftCorner(kTested, kTrained);
    return (tested * solve(kernel, penalty)).array() - 1.0 / kClasses;
  }

  Blobs blobs;
  MatrixXd X;
};

bool agree(const MatrixXd& found, const MatrixXd& expected, double tolerance = 1e-4) {
  return (found - expected).cwiseAbs().maxCoeff() < tolerance;
}

TEST(ridge_by_rows_and_by_features) {
  for (const Index p : {200, 9}) {
    const Sample sample(p);
    // By features, the unit of the penalty comes from the training rows alone.
    CHECK(agree(sample.held_out("ridge", {{"penalty", 0.3}}),
                sample.regression(sample.X * sample.X.transpose() / p, 0.3), p > 50 ? 1e-4 : 5e-3));
  }
}

TEST(ridge_weighs_features_by_their_statistics_and_first_coefficients) {
  const Sample sample(200);
  const Eigen::ArrayXd statistics = sample.screening();
  for (const double power : {1.0, 2.0}) {
    CHECK(agree(sample.held_out("ridge", {{"penalty", 0.1}, {"screening_power", power}}),
                sample.regression(sample.weighted_kernel(statistics.pow(power)), 0.1)));
  }
  const MatrixXd first = sample.X.topRows(kTrained).transpose() *
                         sample.solve(sample.X * sample.X.transpose() / 200, 0.3).topRows(kTrained);
  const MatrixXd kernel =
      sample.weighted_kernel(statistics * first.rowwise().squaredNorm().array());
  CHECK(agree(
      sample.held_out("ridge", {{"penalty", 0.1}, {"screening_power", 1.0}, {"reweights", 1.0}}),
      sample.regression(kernel, 0.1)));
}

TEST(row_size_is_lda_on_sizes_that_the_other_rows_standardise) {
  const Sample sample(30);
  const Index n = sample.blobs.n;
  Eigen::ArrayXd sizes(n);
  for (std::int32_t row = 0; row < n; ++row) {
    Rows rows = numbers_below(n);
    std::erase(rows, row);
    const MatrixXd centred =
        sample.X.rowwise() - sample.X(rows, Eigen::indexing::all).colwise().mean();
    const Eigen::ArrayXd squares =
        centred.row(row).array().square() /
        centred(rows, Eigen::indexing::all).array().square().colwise().mean();
    sizes[row] = std::log((squares / (1 + squares / 16)).mean());
  }
  Eigen::ArrayXd means(kClasses);
  double variance = 0;
  for (int k = 0; k < kClasses; ++k) {
    means[k] = sizes(sample.trained_rows(k)).mean();
    variance += (sizes(sample.trained_rows(k)) - means[k]).square().sum() / kTrained;
  }
  const MatrixXd expected = MatrixXd::NullaryExpr(kTested, kClasses, [&](Index i, Index k) {
    const double size = sizes[kTrained + i];
    return (std::pow(size - means[0], 2) - std::pow(size - means[k], 2)) / (2 * variance);
  });
  CHECK(agree(sample.held_out("row_size", {}), expected, 1e-3));
}

/// Has nothing but `fit`, as a new learner would.
struct BareRidge : PlainLearner {
  SharedScorer fit(const TrainingSet& set, Index split, Key key, Job& job) const override {
    return static_cast<const PlainLearner&>(*ridge).fit(set, split, key, job);
  }

  SharedLearner ridge;
};

TEST(the_shared_loop_scores_held_out_rows_in_any_layout) {
  const Sample sample(200);
  // With the higher power it reads a few columns, and otherwise whole rows.
  for (const double power : {0.0, 6.0}) {
    BareRidge bare;
    bare.ridge = make_learner({"ridge", {{"screening_power", power}}});
    CHECK(agree(sample.held_out(bare), sample.held_out(*bare.ridge)));
  }
}

TEST(a_misspelt_learner_or_setting_is_refused) {
  CHECK(throws<InvalidArgument>("unknown", [] { make_learner({"rigde"}); }));
  CHECK(throws<InvalidArgument>("settings", [] { make_learner({"ridge", {{"penatly", 1.0}}}); }));
}

TEST(kernel_ridge) {
  const Sample sample(20);
  const Index n = sample.blobs.n;
  const MatrixXd distances = MatrixXd::NullaryExpr(
      n, n, [&](Index i, Index j) { return (sample.X.row(i) - sample.X.row(j)).norm(); });
  VectorXd sorted = distances.reshaped();
  std::sort(sorted.begin(), sorted.end());
  const Eigen::ArrayXXd relative = distances / sorted[n + n * (n - 1) / 2];
  CHECK(agree(sample.held_out("kernel_ridge", {{"penalty", 0.1}, {"decay", 4.0}}),
              sample.regression((-4 * relative.square()).exp(), 0.1)));
  CHECK(agree(
      sample.held_out("kernel_ridge", {{"penalty", 0.1}, {"decay", 2.0}, {"exponential", 1.0}}),
      sample.regression((-2 * relative).exp(), 0.1), 1e-3));
}

TEST(class_subspaces_are_regularised_mahalanobis_distances) {
  const Sample sample(30);
  MatrixXd expected(kTested, kClasses);
  for (int k = 0; k < kClasses; ++k) {
    const Rows rows = sample.trained_rows(k);
    const MatrixXd centred =
        sample.X.rowwise() - sample.X(rows, Eigen::indexing::all).colwise().mean();
    const MatrixXd members = centred(rows, Eigen::indexing::all);
    const MatrixXd scatter = members.transpose() * members + 0.1 * 30 * MatrixXd::Identity(30, 30);
    const MatrixXd gaps = centred.bottomRows(kTested);
    expected.col(k) = -(0.1 * gaps * scatter.inverse() * gaps.transpose()).diagonal().array().log();
  }
  CHECK(agree(sample.held_out("class_subspaces", {{"penalty", 0.1}}), expected, 1e-3));
}

}  // namespace
}  // namespace testing
