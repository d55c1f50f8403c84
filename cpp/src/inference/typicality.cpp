#include "inference/typicality.hpp"

#include <algorithm>

#include "data/folds.hpp"
#include "support/median.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kFolds = 10;
constexpr Index kFewestHeldOut = 5;
constexpr std::array kWeights = {1.0, 0.5, 0.25, 1.5, 0.5, 0.0};
/// So many spreads from the held-out rows, a sign that needs no labels begins to decide alone.
constexpr std::array kCanBeGross = {false, true, true, false, false, true};
constexpr double kGross = 3;
/// Differences under these say nothing, however well the held-out rows agree.
constexpr std::array kLeastSpreads = {0.05, 0.05, 0.05, 0.2, 0.3, 0.1};

using Measures = std::vector<ClassDistance::Measure>;

/// The transform whose families have the most weight.
std::shared_ptr<const Transform> leading_transform(const Stack& stack) {
  const auto weight_of = [&](const FittedFamily& own) {
    double sum = 0;
    for (const FittedFamily& other : stack.families)
      sum += other.transform == own.transform ? other.weight : 0;
    return sum;
  };
  return std::ranges::max_element(stack.families, {}, weight_of)->transform;
}

/// Standard scores of evenly spread columns, in which an outlier stays one.
std::shared_ptr<const Transform> plain_transform(const Stack& stack, Job& job) {
  const MatrixView rows = stack.reference->rows.view();
  const Scaler scaler =
      Scaler(summarise_columns(rows, Scaling::standard, job), Scaling::standard, rows.n_rows)
          .without_limits();
  if (scaler.n_features() == 0) return leading_transform(stack);
  Rows features(std::min(scaler.n_features(), ClassDistance::kMostFeatures));
  for (Index i = 0; i < std::ssize(features); ++i)
    features[i] = static_cast<std::int32_t>(i * scaler.n_features() / std::ssize(features));
  return std::make_shared<Transform>(
      Transform{std::make_shared<Scaler>(scaler.for_features(features)), {}});
}

template <class Logits>
Eigen::Matrix<double, 1, 6> signs_of(const MatrixView& X, Index row,
                                     const ClassDistance::Measure& leading,
                                     const ClassDistance::Measure& plain, const Logits& logits,
                                     const RowMatrix& means) {
  double size = 1e-300;
  const double share = 1 / static_cast<double>(X.n_columns);
  for_each_nonzero(X, row,
                   [&](Index, double x) { size += std::isnan(x) ? 0 : std::abs(x) * share; });
  return {leading.log_distance,
          plain.log_distance,
          std::sqrt(plain.share_outside),
          -logits.maxCoeff(),
          (means.rowwise() - logits).rowwise().norm().minCoeff(),
          std::log(size)};
}

}  // namespace

Typicality::Typicality(const Stack& stack, Job& job) : costs_(stack.costs) {
  const Reference& reference = *stack.reference;
  const Labels labels = reference.labels(job);
  require_stored(!reference.proba.empty(), "held-out probabilities");
  const Problem problem(labels, labels.costs({}), make_splits({kFolds, {}}, labels, 0), 1, 0);
  const RowMatrix logits = logits_of(reference.proba.data(), reference.n_rows());
  Rows rows;
  for (const Split& split : problem.splits)
    rows.insert(rows.end(), split.test.begin(), split.test.end());
  std::erase_if(rows, [&](Index row) { return logits.row(row).hasNaN(); });
  require(std::ssize(rows) >= kFewestHeldOut,
          "typicality compares a row with held-out training rows, but only ", rows.size(),
          " could be held out. Fit to more rows, or to more groups of each class.");
  const Measures leading = add_view(reference, problem, leading_transform(stack),
                                    ClassDistance::Weights::by_class_differences, job);
  const Measures plain =
      add_view(reference, problem, plain_transform(stack, job), ClassDistance::Weights::equal, job);

  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(labels.n_classes());
  RowMatrix totals = RowMatrix::Zero(labels.n_classes(), labels.n_classes());
  for (const Index row : rows) {
    totals.row(labels.y[row]) += logits.row(row);
    ++sizes[labels.y[row]];
  }
  mean_logits_ = totals.array().colwise() / sizes.array().max(1.0);
  Signs signs(rows.size(), kSigns);
  for (Index i = 0; i < signs.rows(); ++i) {
    const Index row = rows[i];
    const int k = labels.y[row];
    RowMatrix others = mean_logits_;
    others.row(k) = (totals.row(k) - logits.row(row)) / std::max(sizes[k] - 1, 1.0);
    signs.row(i) =
        signs_of(reference.rows.view(), row, leading[row], plain[row], logits.row(row), others);
  }
  for (Index j = 0; j < kSigns; ++j) {
    std::vector<double> values(signs.col(j).begin(), signs.col(j).end());
    medians_[j] = median(values);
    spreads_[j] =
        std::max(1.25 * (signs.col(j).array() - medians_[j]).abs().mean(), kLeastSpreads[j]);
  }
  for (const auto row : signs.rowwise()) held_out_.push_back(oddness(row));
  std::ranges::sort(held_out_);
}

/// Returns the measures of the reference rows, each from the split that tests it.
Measures Typicality::add_view(const Reference& reference, const Problem& problem,
                              std::shared_ptr<const Transform> transform,
                              ClassDistance::Weights weights, Job& job) {
  const Features features(reference.rows.view(), transform, job);
  const TrainingSet set(features, problem);
  views_.push_back({std::move(transform), ClassDistance(set, problem.n_splits(), weights, job)});
  Measures measures(reference.n_rows());
  job.for_each(problem.n_splits(),
               1e3 * static_cast<double>(features.n_rows() * features.n_features()),
               [&](Index split, Index) {
                 const ClassDistance distance(set, split, weights, job);
                 const Rows& test = problem.splits[split].test;
                 const Measures own = distance.measure(distance.read(features, test, job));
                 for (std::size_t i = 0; i < test.size(); ++i) measures[test[i]] = own[i];
               });
  return measures;
}

RowMatrix Typicality::logits_of(const double* proba, Index n) const {
  const Index n_classes = std::ssize(costs_);
  const RowMatrix logits = (RowMatrix::Map(proba, n, n_classes).array().rowwise() /
                                Eigen::RowVectorXd::Map(costs_.data(), n_classes).array() +
                            1e-300)
                               .log();
  return logits.colwise() - logits.rowwise().mean();
}

double Typicality::oddness(const Eigen::Matrix<double, 1, kSigns>& signs) const {
  double sum = 0;
  for (Index j = 0; j < kSigns; ++j) {
    // The softplus lets no ordinary sign make up for an odd one.
    const double z = (signs[j] - medians_[j]) / spreads_[j];
    sum += kWeights[j] * (std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))));
    if (kCanBeGross[j])
      sum += std::pow(std::max((j + 1 == kSigns ? std::abs(z) : z) - kGross, 0.0), 2);
  }
  return sum;
}

/// Beyond the oddest held-out row it goes on falling, as a tail far heavier than theirs would.
double Typicality::p_value(double oddness) const {
  const auto n_as_odd = held_out_.end() - std::ranges::lower_bound(held_out_, oddness);
  const double rank = static_cast<double>(1 + n_as_odd) / static_cast<double>(1 + held_out_.size());
  return n_as_odd > 0 ? rank : rank * std::pow(held_out_.back() / oddness, 2);
}

std::vector<double> Typicality::p_values(const MatrixView& X, const std::vector<double>& proba,
                                         Job& job) const {
  std::vector<double> result(X.n_rows);
  const auto measure_rows = [&](Index begin, Index end, Index) {
    std::vector<Measures> measures;
    for (const auto& [transform, distance] : views_) {
      Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows(
          end - begin, transform->n_features());
      transform->apply(row_range(X, begin, end), rows.data());
      measures.push_back(distance.measure(rows(Eigen::all, distance.features()).cast<double>()));
    }
    const RowMatrix logits = logits_of(&proba[begin * costs_.size()], end - begin);
    for (Index i = 0; i < end - begin; ++i) {
      result[begin + i] = p_value(oddness(
          signs_of(X, begin + i, measures[0][i], measures[1][i], logits.row(i), mean_logits_)));
    }
  };
  job.for_ranges(X.n_rows, 24, 20.0 * static_cast<double>(X.n_rows * (X.n_columns + 100)),
                 measure_rows);
  return result;
}

}  // namespace rpensemble::detail
