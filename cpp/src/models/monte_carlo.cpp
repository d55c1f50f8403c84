#include "models/monte_carlo.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/ensemble.hpp"
#include "study/outcomes/classes.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {

double monte_carlo_error(const Problem& problem, const FamilyFit& fit, Index n_blocks, Job& job) {
  const Calibrator calibrator(problem, {&fit, 1}, Combination::best, job);
  const Coefficients rule = calibrator.fit_alone(job)[0].coefficients;
  const Link& link = calibrator.links()[0];
  const double slope = rule.weights[0] / link.scale;
  const Rows& rows = calibrator.covered();
  const RowMatrix shares = fit.held_out.scores(rows);
  RowMatrix outputs = calibrator.outputs(rows, rule);
  const SharedResponse response = class_probabilities(problem.costs);
  double total = 0;
  for (Index i = 0; i < shares.rows(); ++i) {
    const auto share = shares.row(i);
    const std::span proba(&outputs(i, 0), outputs.cols());
    response->apply(proba);
    const Index leader = first_largest(proba);
    const double lead = proba[leader];
    proba[leader] = -1;
    const Index rival = first_largest(proba);
    // The log odds of the two, and its multinomial variance by the delta method.
    const double margin = std::log(lead / proba[rival]);
    const double up = slope / (share[leader] + link.pseudocount);
    const double down = slope / (share[rival] + link.pseudocount);
    const double variance = up * up * share[leader] + down * down * share[rival] -
                            std::pow(up * share[leader] - down * share[rival], 2);
    if (variance <= 0) continue;
    const double flip =
        std::erfc(margin / std::sqrt(2 * variance / static_cast<double>(n_blocks))) / 2;
    total += flip * (lead - proba[rival]);
  }
  return total / static_cast<double>(std::max<std::size_t>(rows.size(), 1));
}

// The outputs shrink towards their class's mean until they have only the noise of all the blocks.
void allow_for_unheard_blocks(const Problem& problem, const FamilyFit& fit, Stack& stack) {
  CrossFit& estimate = stack.cross_fit.value();
  if (!(estimate.error > 0)) return;
  const Study& study = problem.study;
  const Rows rows = fit.held_out.covered();
  const Levels classes = study.levels().of_rows(rows);
  const auto baseline = study.outcome().baseline();
  const auto priors = Eigen::RowVectorXd::Map(baseline.data(), classes.count());
  RowMatrix outputs(rows.size(), classes.count());
  RowMatrix means = RowMatrix::Zero(classes.count(), classes.count());
  for (Index i = 0; i < outputs.rows(); ++i) {
    std::copy_n(&estimate.proba(study.given_row(rows[i]), 0), outputs.cols(), &outputs(i, 0));
    stack.response->invert(std::span(&outputs(i, 0), outputs.cols()));
    outputs.row(i) = (outputs.row(i) - priors).array() - (outputs.row(i) - priors).mean();
    means.row(classes.of_row[i]) +=
        outputs.row(i) / static_cast<double>(classes.sizes[classes.of_row[i]]);
  }
  const RowMatrix centres = means(classes.of_row, kAll);
  const auto n = static_cast<double>(rows.size());
  const double scatter =
      (outputs - centres).squaredNorm() /
      (n - static_cast<double>(classes.count() - std::ranges::count(classes.sizes, 0)));
  if (!(scatter > 0)) return;

  // The variance of one block's vote in a row's outputs, by the delta method.
  const Eigen::ArrayXXd shares = fit.held_out.scores(rows);
  const FittedFamily& family = stack.families[0];
  const Eigen::ArrayXXd slopes =
      family.weight / family.link.scale / (shares + family.link.pseudocount);
  const double variance = (slopes.square() * shares * (1 - shares)).sum() / n;
  const auto n_blocks =
      static_cast<double>(static_cast<const Ensemble&>(*fit.scorer).parts().members.size());
  const double heard = static_cast<double>(problem.splits[0].test.size()) / n;
  const double left =
      1 - (1 - std::max(heard, 0.1)) * std::min(variance / (heard * n_blocks) / scatter, 1.0);
  outputs = ((centres + std::sqrt(left) * (outputs - centres)) / left).rowwise() + priors;
  const Eigen::VectorXd repeats = as_array(study.repeats())(rows);
  double error = 0;
  for (Index i = 0; i < outputs.rows(); ++i) {
    const std::span prediction(&outputs(i, 0), outputs.cols());
    stack.response->apply(prediction);
    error += repeats[i] * study.outcome().error(rows[i], prediction);
  }
  error /= repeats.sum();
  // Shrinking also magnifies what the class means have by chance, so a small gain is not believed,
  // and a large one is uncertain. Both shares were set with bench/cv_honesty.py.
  const double gain = estimate.error - error;
  if (gain < estimate.error_se / 3) return;
  estimate.error = error;
  estimate.error_se = std::hypot(estimate.error_se, gain / 4);
}

}  // namespace rpensemble::detail
