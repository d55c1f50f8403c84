#include "decision/stack.hpp"

#include <algorithm>
#include <cmath>

#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

/// A mean probability is raised by this share of its prior before its logarithm is taken.
constexpr double kCushion = 0.2;
/// Mean log odds grow without bound for outliers. Past this many typical margins they are damped.
constexpr double kDamping = 2;

// A hundred rows cannot settle a dozen free weights. So the weights are shrunk towards an average
// of the ensembles, each calibrated alone and weighted by a tempered power of its likelihood.
constexpr double kTempering = 0.25;
constexpr double kPrecisionAlone = 0.25;
constexpr double kPrecisionTogether = 8;
constexpr double kOffsetPrecision = 3;

/// The gap between the two largest values.
double margin(std::vector<double> values) {
  std::ranges::partial_sort(values, values.begin() + 2, std::greater());
  return values[0] - values[1];
}

/// Rows of one group repeat each other to an unknown degree, between not at all and wholly. They
/// are discounted by the geometric mean of the two.
double redundancy(const Labels& labels) {
  if (labels.groups.empty()) return 1;
  return std::sqrt(static_cast<double>(labels.n_rows()) / (std::ranges::max(labels.groups) + 1));
}

class StackFitter {
 public:
  StackFitter(const Evidence& evidence, const Labels& labels, const std::vector<double>& priors)
      : evidence_(evidence), labels_(labels), redundancy_(redundancy(labels)) {
    for (const double prior : priors) log_priors_.push_back(std::log(prior));
    const Index width = evidence.n_classes;
    for (Index m = 0; m < evidence.n_ensembles; ++m) {
      Evidence& own = alone_.emplace_back(Evidence{1, width, {}});
      for (Index row = 0; row < labels.n_rows(); ++row) {
        const double* first = evidence.row(row) + m * width;
        own.values.insert(own.values.end(), first, first + width);
      }
    }
  }

  /// The fits of each ensemble alone, then that of all. An earlier result is a good start.
  std::vector<Calibration> fit(const Rows& rows, const std::vector<Calibration>& start,
                               Job& job) const {
    const Index count = evidence_.n_ensembles;
    std::vector<Calibration> result(count);
    std::vector<double> likelihoods(count);
    const CalibrationPrior single = prior({1}, kPrecisionAlone);
    job.for_each(count, 200.0 * static_cast<double>(evidence_.values.size()), [&](Index m, Index) {
      auto [calibration, loss] =
          calibrate(alone_[m], rows, labels_, single, start.empty() ? single.mean : start[m], job);
      result[m] = std::move(calibration);
      likelihoods[m] = -kTempering / redundancy_ * loss;
    });
    const double highest = std::ranges::max(likelihoods);
    for (double& value : likelihoods) value = std::exp(value - highest);
    normalise_votes(likelihoods);
    for (Index m = 0; m < count; ++m) likelihoods[m] *= result[m].weights[0];
    const CalibrationPrior joint = prior(likelihoods, kPrecisionTogether);
    result.push_back(
        calibrate(evidence_, rows, labels_, joint, start.empty() ? joint.mean : start.back(), job)
            .calibration);
    return result;
  }

 private:
  [[nodiscard]] CalibrationPrior prior(std::vector<double> weights, double precision) const {
    return {.mean = {std::move(weights), log_priors_},
            .weight_precision = precision * redundancy_,
            .offset_precision = kOffsetPrecision * redundancy_,
            .least_weight = 0};
  }

  const Evidence& evidence_;
  const Labels& labels_;
  double redundancy_;
  std::vector<double> log_priors_;
  std::vector<Evidence> alone_;
};

}  // namespace

void Stack::Link::apply(const double* ballots, const std::vector<double>& priors,
                        double* evidence) const {
  const Index n_classes = std::ssize(priors);
  for (Index k = 0; k < n_classes; ++k) {
    evidence[k] = (logarithmic ? ballots[k] - std::log(priors[k])
                               : std::log(ballots[k] / priors[k] + kCushion)) /
                  scale;
  }
  if (!logarithmic) return;
  const double highest = *std::max_element(evidence, evidence + n_classes);
  for (Index k = 0; k < n_classes; ++k) {
    evidence[k] = -kDamping * std::log1p(std::min((highest - evidence[k]) / kDamping, 20.0));
  }
}

/// Scales the median margin to 1. No label is used.
Stack::Link Stack::fit_link(const Input& input, Index n_rows) const {
  const Index n_classes = std::ssize(priors_);
  // A scale this large leaves the damping without effect.
  constexpr double kUndamped = 1e9;
  Link link = {input.ballot == kernels::Ballot::log_odds, kUndamped};
  std::vector<double> evidence(n_classes);
  std::vector<double> margins(n_rows);
  for (Index row = 0; row < n_rows; ++row) {
    link.apply(&(*input.ballots)[row * n_classes], priors_, evidence.data());
    margins[row] = margin(evidence) * kUndamped;
  }
  std::ranges::nth_element(margins, margins.begin() + n_rows / 2);
  // The floor keeps an ensemble with nothing to say from having its rounding errors magnified.
  link.scale = std::max(margins[n_rows / 2], 0.05);
  return link;
}

Stack::Stack(const std::vector<Input>& inputs, const Labels& labels, std::vector<double> costs,
             const std::vector<Split>& splits, CrossFit& cross_fit, Job& job)
    : priors_(labels.counts.begin(), labels.counts.end()), costs_(std::move(costs)) {
  normalise_votes(priors_);
  const Index n = labels.n_rows();
  const Index n_classes = labels.n_classes();
  const Index count = std::ssize(inputs);
  Evidence evidence = {count, n_classes, std::vector<double>(n * count * n_classes)};
  for (Index m = 0; m < count; ++m) {
    job.checkpoint();
    links_.push_back(fit_link(inputs[m], n));
    for (Index row = 0; row < n; ++row) {
      links_[m].apply(&(*inputs[m].ballots)[row * n_classes], priors_,
                      &evidence.values[(row * count + m) * n_classes]);
    }
  }
  const StackFitter fitter(evidence, labels, priors_);
  const std::vector<Calibration> whole = fitter.fit(all_rows(n), {}, job);
  calibration_ = whole.back();
  cross_fit = cross_calibrate(
      evidence, splits, labels, costs_,
      [&](const Rows& rows) { return fitter.fit(rows, whole, job).back(); }, job);
}

void Stack::apply(const double* ballots, double* proba) const {
  const Index n_classes = std::ssize(priors_);
  std::vector<double> evidence(links_.size() * n_classes);
  for (Index m = 0; m < std::ssize(links_); ++m) {
    links_[m].apply(ballots + m * n_classes, priors_, &evidence[m * n_classes]);
  }
  calibration_.apply(evidence.data(), costs_, proba);
}

std::vector<double> Stack::shares() const {
  std::vector<double> result = calibration_.weights;
  normalise_votes(result);
  return result;
}

std::vector<Index> Stack::prune() {
  constexpr double kLeastShare = 0.01;
  const std::vector<double> parts = shares();
  std::vector<Index> kept;
  for (Index m = 0; m < std::ssize(parts); ++m) {
    if (parts[m] < kLeastShare) continue;
    links_[kept.size()] = links_[m];
    calibration_.weights[kept.size()] = calibration_.weights[m];
    kept.push_back(m);
  }
  links_.resize(kept.size());
  calibration_.weights.resize(kept.size());
  return kept;
}

void Stack::validate(Index n_ensembles, Index n_classes) const {
  require_stored(std::ssize(links_) == n_ensembles &&
                     calibration_.weights.size() == links_.size() &&
                     std::ssize(priors_) == n_classes && costs_.size() == priors_.size() &&
                     calibration_.offsets.size() == priors_.size(),
                 "combination of the families");
}

}  // namespace rpensemble::detail
