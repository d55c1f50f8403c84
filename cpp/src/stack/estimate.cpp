#include "stack/estimate.hpp"

#include "study/intervals.hpp"

namespace rpensemble::detail {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// The rows of other splits were scored by learners that trained on this split's rows, so they
/// carry its luck, and leaving the split out of the calibration removes only part of that. The step
/// from the whole calibration to the split's is therefore taken `extra` times its length further.
Coefficients without_luck(Coefficients split, const Coefficients& whole, double extra) {
  for (std::size_t m = 0; m < split.weights.size(); ++m) {
    split.weights[m] = std::max(split.weights[m] + extra * (split.weights[m] - whole.weights[m]),
                                std::min({split.weights[m], whole.weights[m], kLeastWeightAlone}));
  }
  for (std::size_t k = 0; k < split.offsets.size(); ++k)
    split.offsets[k] += extra * (split.offsets[k] - whole.offsets[k]);
  return split;
}

/// On noise that takes 5/3 more steps to first order with five folds. Where the error is many
/// standard errors below chance, luck no longer decides the weights. Both constants were set with
/// bench/cv_honesty.py, and docs/benchmarks.md shows what they gain.
double extra_steps(double error, const Study& study) {
  const double chance = study.outcome().chance_error();
  const double z = std::max(chance - error, 0.0) /
                   std::sqrt(chance * (1 - chance) / static_cast<double>(study.n_groups()));
  return 2.5 * std::exp(-z * z / 9);
}

/// Each covered row's prediction and error, from weights that were fitted without its splits.
struct Judged {
  Judged(const Calibrator& calibrator, const Calibration& whole,
         const std::vector<Calibration>& by_split, double extra, const Response& response) {
    const Problem& problem = calibrator.problem();
    predictions = RowMatrix::Zero(problem.n_rows(), problem.n_outputs());
    Eigen::ArrayXd n_tests = Eigen::ArrayXd::Zero(problem.n_rows());
    for (Index split = 0; split < problem.n_splits(); ++split) {
      const Rows& test = problem.splits[split].test;
      predictions(test, kAll) +=
          calibrator.outputs(test, without_luck(by_split[split].together, whole.together, extra));
      n_tests(test) += 1;
    }
    // That leaves NaN in the rows that are not covered.
    predictions.array().colwise() /= n_tests;
    const std::vector<double> repeats = problem.study.repeats();
    for (const Index row : calibrator.covered()) {
      const std::span prediction(&predictions(row, 0), predictions.cols());
      response.apply(prediction);
      errors.push_back(problem.study.outcome().error(row, prediction));
      n_covered += repeats[row];
      error += repeats[row] * errors.back();
    }
    error /= n_covered;
  }

  RowMatrix predictions;
  std::vector<double> errors;
  /// These count the copies.
  double n_covered = 0;
  double error = 0;
};

double error_alone(const Calibrator& calibrator, const std::vector<Calibration>& by_split,
                   Index family) {
  const Problem& problem = calibrator.problem();
  double sum = 0;
  double count = 0;
  for (Index split = 0; split < problem.n_splits(); ++split) {
    const Rows& test = problem.splits[split].test;
    RowMatrix outputs = calibrator.outputs(test, calibrator.only(by_split[split], family));
    for (Index i = 0; i < outputs.rows(); ++i)
      sum += problem.study.outcome().error(test[i], std::span(&outputs(i, 0), outputs.cols()));
    count += static_cast<double>(test.size());
  }
  return sum / count;
}

}  // namespace

Estimate estimate_error(const Calibrator& calibrator, const Calibration& whole,
                        const Response& response, Job& job) {
  const Problem& problem = calibrator.problem();
  const Study& study = problem.study;
  const Index width = problem.n_outputs();
  Array<double> proba(std::vector(study.n_given() * width, kUnknown), {study.n_given(), width});
  Estimate result = {{std::move(proba), kUnknown, kUnknown},
                     std::vector(calibrator.n_families(), kUnknown)};
  if (!calibrator.informative()) return result;

  std::vector<Calibration> by_split(problem.n_splits());
  const Index n_entries = problem.n_splits() * problem.n_rows() * calibrator.n_families() * width;
  job.for_each(problem.n_splits(), 100.0 * static_cast<double>(n_entries), [&](Index i, Index) {
    by_split[i] = calibrator.fit(problem.splits[i].train, &whole, job);
  });
  for (Index m = 0; m < calibrator.n_families(); ++m)
    result.family_errors[m] = error_alone(calibrator, by_split, m);

  Judged judged(calibrator, whole, by_split, 0, response);
  // One weight cannot make much of that luck.
  if (calibrator.n_families() > 1)
    judged = {calibrator, whole, by_split, extra_steps(judged.error, study), response};
  for (Index row = 0; row < study.n_given(); ++row)
    std::copy_n(&judged.predictions(study.place_of(row), 0), width,
                &result.cross_fit.proba[row * width]);
  // Agresti and Coull's two imaginary errors and two successes keep a run without mistakes from
  // looking certain. The error on rows that were never held out may be anything from 0 to 1.
  const double n = study.worth(calibrator.covered(), judged.errors) + 4;
  const double rate = (judged.error * (n - 4) + 2) / n;
  const double unknown = (1 - judged.n_covered / static_cast<double>(study.n_given())) / 2;
  result.cross_fit.error = judged.error;
  result.cross_fit.error_se = std::sqrt(kRateInflation * rate * (1 - rate) / n + unknown * unknown);
  return result;
}

}  // namespace rpensemble::detail
