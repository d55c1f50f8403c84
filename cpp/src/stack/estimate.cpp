#include "stack/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "algebra/gram.hpp"

namespace rpensemble::detail {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
/// Rows that are tested in turn also train for each other, so their errors are not independent.
constexpr double kVarianceInflation = 1.7;
/// The slope of the error in the share of rows trained on, at most, in units of error x (1 - error
/// / chance); and the rows per class past which it falls.
constexpr double kLearningSlope = 0.6;
constexpr double kRowsWhileLearning = 25;

using Values = Eigen::Map<const Eigen::RowVectorXd>;

/// Each covered row's log probabilities less the log priors, and half the gap between its halves'.
struct HeldOutLogits {
  RowMatrix values;
  RowMatrix noise;
};

/// The rows of other splits were scored by learners that trained on this split's rows, so they
/// carry its luck, and leaving the split out of the calibration removes only part of that. The step
/// from the whole calibration to the split's is therefore taken further, by `extra` times its
/// length.
Coefficients without_luck(Coefficients own, const Coefficients& whole, double extra) {
  for (std::size_t m = 0; m < own.weights.size(); ++m) {
    own.weights[m] = std::max(own.weights[m] + extra * (own.weights[m] - whole.weights[m]),
                              std::min({own.weights[m], whole.weights[m], 0.01}));
  }
  for (std::size_t k = 0; k < own.offsets.size(); ++k)
    own.offsets[k] += extra * (own.offsets[k] - whole.offsets[k]);
  return own;
}

/// On noise that takes 5/3 more steps to first order with five folds, and 2.5 in simulations. Where
/// the error is many standard errors below chance, luck no longer decides the weights.
double extra_steps(double error, double chance, Index n_groups) {
  const double z = std::max(chance - error, 0.0) /
                   std::sqrt(chance * (1 - chance) / static_cast<double>(n_groups));
  return 2.5 * std::exp(-z * z / 9);
}

/// How far the error may fall once the held-out rows are trained on too.
double learning_allowance(double error, double chance, const Problem& problem) {
  const double untrained = 1 - static_cast<double>(fewest_training_rows(problem.splits)) /
                                   static_cast<double>(problem.n_rows());
  const double per_class =
      static_cast<double>(problem.labels.n_groups()) / static_cast<double>(problem.n_classes());
  return kLearningSlope * untrained * error * std::max(1 - error / chance, 0.0) *
         std::sqrt(std::min(kRowsWhileLearning / per_class, 1.0));
}

HeldOutLogits cross_calibrate(const Calibrator& calibrator, const Calibration& whole,
                              const std::vector<Calibration>& by_split, double extra, Job& job) {
  const Problem& problem = calibrator.problem();
  const Index n_classes = problem.n_classes();
  const Index count = calibrator.n_families();
  RowMatrix weights = RowMatrix::Zero(problem.n_rows(), count);
  HeldOutLogits logits = {RowMatrix::Zero(problem.n_rows(), n_classes),
                          RowMatrix::Zero(problem.n_rows(), n_classes)};
  std::vector<double> n_tests(problem.n_rows());
  for (Index split = 0; split < problem.n_splits(); ++split) {
    const Coefficients own = without_luck(by_split[split].together, whole.together, extra);
    for (const Index row : problem.splits[split].test) {
      weights.row(row) += Values(own.weights.data(), count);
      logits.values.row(row) +=
          Values(own.offsets.data(), n_classes) - Values(calibrator.log_priors().data(), n_classes);
      ++n_tests[row];
    }
  }
  const Rows& covered = calibrator.covered();
  job.for_ranges(
      std::ssize(covered), 1024, 30.0 * static_cast<double>(weights.size() * n_classes),
      [&](Index begin, Index end, Index) {
        RowMatrix halves(2, n_classes);
        for (const Index row : std::span(covered).subspan(begin, end - begin)) {
          for (Index m = 0; m < count; ++m) {
            if (weights(row, m) == 0) continue;
            for (const int half : {0, 1})
              calibrator.half_evidence(row, m, half, halves.row(half).data());
            logits.values.row(row) +=
                weights(row, m) * Values(calibrator.evidence(row, m), n_classes);
            logits.noise.row(row) += weights(row, m) / 2 * (halves.row(0) - halves.row(1));
          }
          for (RowMatrix* table : {&logits.values, &logits.noise}) {
            table->row(row) = (table->row(row).array() - table->row(row).mean()) / n_tests[row];
          }
        }
      });
  return logits;
}

/// A held-out row hears only the members of its own splits, and they had only those splits' rows.
/// This shrinks the logits towards their class's mean until they have only the noise of the kept
/// model.
void remove_noise(HeldOutLogits& logits, const Calibrator& calibrator) {
  const Problem& problem = calibrator.problem();
  const Rows& rows = calibrator.covered();
  RowMatrix means = RowMatrix::Zero(problem.n_classes(), problem.n_classes());
  std::vector<double> counts(problem.n_classes());
  for (const Index row : rows) {
    const int k = problem.labels.y[row];
    means.row(k) += (logits.values.row(row) - means.row(k)) / ++counts[k];
  }
  const auto n = static_cast<double>(rows.size());
  const double degrees =
      n - static_cast<double>(problem.n_classes() - std::ranges::count(counts, 0.0));
  double scatter = 0;
  for (const Index row : rows)
    scatter += (logits.values.row(row) - means.row(problem.labels.y[row])).squaredNorm();
  if (!(scatter > 0) || degrees < 1) return;
  const double heard = 1 / static_cast<double>(std::max<Index>(problem.first_repeated, 1));
  const double noise_share = std::min(logits.noise.squaredNorm() / n / (scatter / degrees), 1.0);
  const double left = 1 - (1 - std::max(heard, 0.1)) * noise_share;
  for (const Index row : rows) {
    const auto mean = means.row(problem.labels.y[row]);
    logits.values.row(row) = (mean + std::sqrt(left) * (logits.values.row(row) - mean)) / left;
  }
}

class ErrorCounter {
 public:
  ErrorCounter(const Calibrator& calibrator, const DistinctRows& rows,
               const std::vector<double>& costs)
      : calibrator_(calibrator),
        labels_(calibrator.problem().labels),
        costs_(costs),
        repeats_(labels_.n_rows()) {
    for (Index row = 0; row < rows.all_labels().n_rows(); ++row) ++repeats_[rows.distinct_row(row)];
    for (const Index row : calibrator.covered()) n_covered_ += repeats_[row];
    share_covered_ = n_covered_ / static_cast<double>(rows.all_labels().n_rows());
  }

  /// NaN for rows that are not covered.
  [[nodiscard]] RowMatrix probabilities(const RowMatrix& logits) const {
    RowMatrix proba = RowMatrix::Constant(logits.rows(), logits.cols(), kUnknown);
    for (const Index row : calibrator_.covered()) {
      proba.row(row) = logits.row(row) + Values(calibrator_.log_priors().data(), logits.cols());
      to_probabilities(std::span(proba.row(row).data(), logits.cols()), costs_);
    }
    return proba;
  }

  [[nodiscard]] double error(const RowMatrix& proba) const {
    double sum = 0;
    for (const Index row : calibrator_.covered()) sum += repeats_[row] * mistake(proba, row);
    return sum / n_covered_;
  }

  /// The rows of a group err together, so they are worth fewer independent ones. Agresti and
  /// Coull's two imaginary errors and two successes keep a run without mistakes from looking
  /// certain.
  [[nodiscard]] double variance(const RowMatrix& proba, double estimate) const {
    std::vector<double> sizes(labels_.n_groups());
    std::vector<double> surprises(sizes.size());
    const double counted = error(proba);
    double squared_repeats = 0;
    for (const Index row : calibrator_.covered()) {
      sizes[labels_.group_of(row)] += repeats_[row];
      surprises[labels_.group_of(row)] += repeats_[row] * (mistake(proba, row) - counted);
      squared_repeats += repeats_[row] * repeats_[row];
    }
    const auto squares = [](const std::vector<double>& values) {
      return Values(values.data(), std::ssize(values)).squaredNorm();
    };
    // Few groups show little of how alike their rows are, so a few more are imagined wholly alike.
    const double if_alike = squares(sizes);
    const double n_groups = n_covered_ * n_covered_ / if_alike;
    const double n_seen = std::max(n_groups * std::min(counted, 1 - counted) - 1, 0.0);
    const double seen = n_seen > 0 ? squares(surprises) / (counted * (1 - counted)) : 0;
    const double spread =
        std::clamp((n_seen * seen + 2 * if_alike) / (n_seen + 2), squared_repeats, if_alike);
    const double n = n_covered_ * n_covered_ / spread;
    const double rate = (estimate * n + 2) / (n + 4);
    return rate * (1 - rate) / (n + 4);
  }

  [[nodiscard]] double share_covered() const { return share_covered_; }

 private:
  [[nodiscard]] double mistake(const RowMatrix& proba, Index row) const {
    return first_largest(std::span(proba.row(row).data(), proba.cols())) != labels_.y[row] ? 1 : 0;
  }

  const Calibrator& calibrator_;
  const Labels& labels_;
  const std::vector<double>& costs_;
  std::vector<double> repeats_;
  double n_covered_ = 0;
  double share_covered_ = 0;
};

double error_alone(const Calibrator& calibrator, const std::vector<Calibration>& by_split,
                   Index family) {
  const Problem& problem = calibrator.problem();
  const Index n_classes = problem.n_classes();
  double mistakes = 0;
  double count = 0;
  std::vector<double> logits(n_classes);
  for (Index split = 0; split < problem.n_splits(); ++split) {
    const Coefficients& own = by_split[split].alone[family].coefficients;
    for (const Index row : problem.splits[split].test) {
      for (Index k = 0; k < n_classes; ++k)
        logits[k] = own.weights[0] * calibrator.evidence(row, family)[k] + own.offsets[k];
      mistakes += first_largest(logits) != problem.labels.y[row] ? 1 : 0;
      ++count;
    }
  }
  return mistakes / count;
}

}  // namespace

void to_probabilities(std::span<double> scores, std::span<const double> costs) {
  const double highest = std::ranges::max(scores);
  for (std::size_t k = 0; k < scores.size(); ++k)
    scores[k] = std::exp(scores[k] - highest) * costs[k];
  normalise_votes(scores);
}

Estimate estimate_error(const Calibrator& calibrator, const Calibration& whole,
                        const DistinctRows& rows, const std::vector<double>& costs, Job& job) {
  const Problem& problem = calibrator.problem();
  const Index n_classes = problem.n_classes();
  const Index n_all = rows.all_labels().n_rows();
  Estimate result = {{std::vector(n_all * n_classes, kUnknown), kUnknown, kUnknown},
                     std::vector(calibrator.n_families(), kUnknown)};
  if (!calibrator.informative()) return result;

  std::vector<Calibration> by_split(problem.n_splits());
  job.for_each(
      problem.n_splits(),
      100.0 * static_cast<double>(problem.n_splits() * problem.n_rows() * calibrator.n_families() *
                                  n_classes),
      [&](Index i, Index) { by_split[i] = calibrator.fit(problem.splits[i].train, &whole, job); });
  for (Index m = 0; m < calibrator.n_families(); ++m)
    result.family_errors[m] = error_alone(calibrator, by_split, m);

  const ErrorCounter counter(calibrator, rows, costs);
  const double plain = counter.error(
      counter.probabilities(cross_calibrate(calibrator, whole, by_split, 0, job).values));
  const double chance = 1 - std::ranges::max(problem.labels.frequencies());
  HeldOutLogits logits = cross_calibrate(
      calibrator, whole, by_split, extra_steps(plain, chance, problem.labels.n_groups()), job);
  const RowMatrix proba = counter.probabilities(logits.values);
  for (Index row = 0; row < n_all; ++row) {
    std::copy_n(proba.row(rows.distinct_row(row)).data(), n_classes,
                &result.cross_fit.proba[row * n_classes]);
  }
  const double counted = counter.error(proba);
  remove_noise(logits, calibrator);
  const double corrected = counter.error(counter.probabilities(logits.values));
  // A correction within the noise of the count itself is not worth making.
  const bool matters = counted - corrected > 0.5 * std::sqrt(counter.variance(proba, counted));
  const double error = result.cross_fit.error = matters ? corrected : counted;
  const double learning = learning_allowance(error, chance, problem);
  // Nothing is known of the rows that were never held out.
  const double unknown = (1 - counter.share_covered()) / 2;
  result.cross_fit.error_se =
      std::sqrt(kVarianceInflation * counter.variance(proba, error) +
                std::pow((counted - corrected) / 4, 2) + unknown * unknown + learning * learning);
  return result;
}

}  // namespace rpensemble::detail
