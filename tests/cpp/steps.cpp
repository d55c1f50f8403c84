// The steps of a transform against their formulas.
#include <Eigen/Core>
#include <Eigen/QR>
#include <limits>

#include "testing.hpp"
#include "transform/step.hpp"

namespace testing {
namespace {

using Table = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Skewed, with zeros and ties, and as wide as no vector.
Table counts(Index n = 51, Index p = 37) {
  const Blobs blobs(n, p, 2, 0);
  return (Eigen::ArrayXd::Map(blobs.values.data(), n * p) * 2 + 2)
      .exp()
      .floor()
      .cast<float>()
      .reshaped<Eigen::RowMajor>(n, p);
}

/// The step is fitted, and goes through its record before it is applied.
Table after(const detail::StepChoice& choice, Table table) {
  detail::Job job({});
  const detail::FeatureRows rows = {table.data(), table.rows(), table.cols()};
  detail::read_step(detail::fit_step(choice, rows, job)->record(), rows.width)->apply(rows);
  return table;
}

bool same_table(const Table& found, const Table& expected) {
  return ((found - expected).abs() <= 1e-4F * (1 + expected.abs())).all();
}

TEST(steps_on_cells) {
  const Table X = counts() - 3;
  CHECK(same_table(after({"soft_clip", 4}, X), X / (1 + (X / 4).square()).sqrt()));
  CHECK(same_table(after({"square_root"}, X), X.sign() * X.abs().sqrt()));
  CHECK(same_table(after({"logarithm"}, counts()), counts().asinh()));
  CHECK(same_table(after({"logarithm"}, counts() * 64), counts().asinh()));
  CHECK(same_table(after({"logarithm"}, X), (X / 2).asinh()));
}

TEST(steps_on_rows) {
  for (const Table& X : {counts(), Table(counts(3, 2500) - 3)}) {
    const Table centred = X.colwise() - X.rowwise().mean();
    CHECK(same_table(after({"centre_rows"}, X), centred));
    CHECK(same_table(after({"centre_rows", 1}, X),
                     centred.colwise() / centred.square().rowwise().mean().sqrt()));
    CHECK(same_table(after({"unit_length"}, X), X.colwise() / X.square().rowwise().mean().sqrt()));
    const Table ranks = Table::NullaryExpr(X.rows(), X.cols(), [&](Index i, Index j) {
      return static_cast<float>((X.row(i) < X(i, j)).count() + (X.row(i) <= X(i, j)).count());
    });
    const Table misses = (after({"rank_rows"}, X) - ranks / (2 * X.cols())).abs();
    CHECK(misses.maxCoeff() < 0.02F && misses.mean() < 1e-4F);
  }
}

TEST(derivatives_are_those_of_a_fitted_parabola) {
  const Table X = counts().asinh();
  const Eigen::VectorXf t = Eigen::VectorXf::LinSpaced(11, -5, 5);
  Eigen::MatrixXf powers(11, 3);
  powers << Eigen::VectorXf::Ones(11), t, t.cwiseAbs2();
  for (const int order : {1, 2}) {
    const Table expected = Table::NullaryExpr(X.rows(), X.cols(), [&](Index i, Index j) {
      const Eigen::VectorXf window = X.row(i).segment(std::clamp<Index>(j - 5, 0, 26), 11);
      return Eigen::VectorXf(powers.householderQr().solve(window))[order];
    });
    const Table found = after({"derivative", static_cast<double>(order)}, X);
    CHECK(same_table(found / found.matrix().norm(), expected / expected.matrix().norm()));
  }
}

TEST(steps_on_columns) {
  const Table X = counts();
  const Table centred = X.rowwise() - X.colwise().mean();
  for (const float power : {0.0F, 0.5F, 1.0F}) {
    const Table scaled = centred.rowwise() / centred.square().colwise().mean().pow(power / 2);
    CHECK(same_table(after({"standardise", power}, X), scaled / std::sqrt(scaled.square().mean())));
  }
  const Table squares = Eigen::ArrayXf::LinSpaced(51, 0, 50).square();
  const Table scores = after({"normal_scores"}, squares);
  CHECK(same_table(scores({0, 8, 25, 42, 50}, 0) - scores(25, 0),
                   Eigen::Array<float, 5, 1>(-2.33F, -1, 0, 1, 2.33F)));
}

TEST(steps_on_gaps) {
  const float gap = std::numeric_limits<float>::quiet_NaN();
  const auto column = [](float second) { return Table(Eigen::Array4f(7, second, 2, 3)); };
  CHECK(same_table(after({"fill_gaps", 0.5}, column(gap)), column(3)));
  CHECK(same_table(after({"fill_gaps", 0}, column(gap)), column(2)));
  CHECK(same_table(after({"mark_gaps"}, column(gap)), Eigen::Array4f(0, 1, 0, 0)));
}

}  // namespace
}  // namespace testing
