#include "inference/typicality.hpp"

#include <algorithm>

namespace rpensemble::detail {
namespace {

constexpr Index kFolds = 10;
constexpr Index kFewestHeldOut = 5;
/// So many spreads from the held-out rows, a sign that needs no labels begins to decide alone.
constexpr double kGross = 3;

/// One way of being odd. The numbers were set with bench/novelty.py on the design sets.
struct Sign {
  double weight;
  /// Differences under this say nothing, however well the held-out rows agree.
  double least_spread;
  enum : std::uint8_t { never, if_high, either_way } is_gross;
};

/// In the order of signs_of.
constexpr Sign kKindsOfSign[] = {
    {1, 0.05, Sign::never},       // far from the classes in the features that part them
    {0.5, 0.05, Sign::if_high},   // far from them in all features
    {0.25, 0.05, Sign::if_high},  // cells outside the training range
    {1.5, 0.2, Sign::never},      // no clear class
    {0.5, 0.3, Sign::never},      // outputs unlike those of any class
    {0, 0.1, Sign::either_way},   // values of another size, which counts only if it is gross
};

using Measures = std::vector<ClassDistance::Measure>;

/// The transform whose families have the most weight.
std::shared_ptr<const Transform> leading_transform(const Stack& stack) {
  const auto weight_of = [&](const FittedFamily& family) {
    double sum = 0;
    for (const FittedFamily& other : stack.families)
      sum += other.transform == family.transform ? other.weight : 0;
    return sum;
  };
  return std::ranges::max_element(stack.families, {}, weight_of)->transform;
}

/// Standard scores of evenly spread columns, in which an outlier stays one.
std::shared_ptr<const Transform> plain_transform(const Stack& stack, Job& job) {
  const MatrixView rows = stack.reference->rows.view();
  Scaler scaler(summarise_columns(rows, Scaling::standard, job), Scaling::standard, rows.n_rows);
  scaler.drop_limits();
  if (scaler.n_features() == 0) return leading_transform(stack);
  const Rows features = evenly_below(scaler.n_features(), ClassDistance::kMostFeatures);
  return std::make_shared<Transform>(
      Transform{std::make_shared<Scaler>(scaler.for_features(features)), {}});
}

template <class Outputs>
Eigen::Matrix<double, 1, 6> signs_of(const MatrixView& X, Index row,
                                     const ClassDistance::Measure& leading,
                                     const ClassDistance::Measure& plain, const Outputs& outputs,
                                     const RowMatrix& means) {
  double size = 1e-300;
  const double share = 1 / static_cast<double>(X.n_columns);
  for_each_nonzero(X, row,
                   [&](Index, double x) { size += std::isnan(x) ? 0 : std::abs(x) * share; });
  return {leading.log_distance,
          plain.log_distance,
          std::sqrt(plain.share_outside),
          -outputs.maxCoeff(),
          (means.rowwise() - outputs).rowwise().norm().minCoeff(),
          std::log(size)};
}

}  // namespace

Typicality::Typicality(const Stack& stack, Job& job) : response_(stack.response) {
  const Reference& reference = *stack.reference;
  const Levels& levels = reference.study.levels();
  check_matrix(reference.rows.view(), "The model", true, {}, job);
  require_stored(!reference.predictions.empty(), "held-out probabilities");
  const Problem problem(reference.study, reference.study.cross_fitting_splits({kFolds, {}}, 1, 0));
  const RowMatrix outputs =
      outputs_of(reference.predictions.data(), reference.n_rows(), stack.n_outputs());
  Rows rows;
  for (const Split& split : problem.splits) append(rows, split.test);
  std::erase_if(rows, [&](Index row) { return outputs.row(row).hasNaN(); });
  require(std::ssize(rows) >= kFewestHeldOut,
          "typicality compares a row with held-out training rows, but only ", rows.size(),
          " could be held out. Fit to more rows, or to more groups of each class.");
  const Measures leading = add_view(reference, problem, leading_transform(stack),
                                    ClassDistance::Weights::by_class_differences, job);
  const Measures plain =
      add_view(reference, problem, plain_transform(stack, job), ClassDistance::Weights::equal, job);

  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(levels.count());
  RowMatrix totals = RowMatrix::Zero(levels.count(), outputs.cols());
  for (const Index row : rows) {
    totals.row(levels.of_row[row]) += outputs.row(row);
    ++sizes[levels.of_row[row]];
  }
  mean_outputs_ = totals.array().colwise() / sizes.array().max(1.0);
  Signs signs(rows.size(), kSigns);
  for (Index i = 0; i < signs.rows(); ++i) {
    const Index row = rows[i];
    const int k = levels.of_row[row];
    RowMatrix others = mean_outputs_;
    others.row(k) = (totals.row(k) - outputs.row(row)) / std::max(sizes[k] - 1, 1.0);
    signs.row(i) =
        signs_of(reference.rows.view(), row, leading[row], plain[row], outputs.row(row), others);
  }
  for (Index j = 0; j < kSigns; ++j) {
    std::vector<double> values(signs.col(j).begin(), signs.col(j).end());
    medians_[j] = median(values);
    spreads_[j] = std::max(1.25 * (signs.col(j).array() - medians_[j]).abs().mean(),
                           kKindsOfSign[j].least_spread);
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
  const double cost = 1e3 * static_cast<double>(features.n_rows() * features.n_features());
  job.for_each(problem.n_splits(), cost, [&](Index split, Index) {
    const ClassDistance distance(set, split, weights, job);
    const Rows& test = problem.splits[split].test;
    const Measures found = distance.measure(distance.read(features, test, job));
    for (std::size_t i = 0; i < test.size(); ++i) measures[test[i]] = found[i];
  });
  return measures;
}

RowMatrix Typicality::outputs_of(const double* predictions, Index n, Index width) const {
  RowMatrix outputs = RowMatrix::Map(predictions, n, width);
  for (auto row : outputs.rowwise()) response_->invert(std::span(row.data(), width));
  return outputs.colwise() - outputs.rowwise().mean();
}

double Typicality::oddness(const Eigen::Matrix<double, 1, kSigns>& signs) const {
  double sum = 0;
  for (Index j = 0; j < kSigns; ++j) {
    // The softplus lets no ordinary sign make up for an odd one.
    const double z = (signs[j] - medians_[j]) / spreads_[j];
    const Sign& kind = kKindsOfSign[j];
    sum += kind.weight * (std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))));
    if (kind.is_gross != Sign::never)
      sum += std::pow(std::max((kind.is_gross == Sign::either_way ? std::abs(z) : z) - kGross, 0.0),
                      2);
  }
  return sum;
}

/// Beyond the oddest held-out row it goes on falling, as a tail far heavier than theirs would.
double Typicality::p_value(double oddness) const {
  const auto n_as_odd = held_out_.end() - std::ranges::lower_bound(held_out_, oddness);
  const double rank = ratio(1 + n_as_odd, 1 + held_out_.size());
  return n_as_odd > 0 ? rank : rank * std::pow(held_out_.back() / oddness, 2);
}

std::vector<double> Typicality::p_values(const MatrixView& X,
                                         const std::vector<double>& predictions, Job& job) const {
  std::vector<double> result(X.n_rows);
  const Index width = mean_outputs_.cols();
  const auto measure_rows = [&](Index begin, Index end, Index) {
    std::vector<Measures> measures;
    for (const auto& [transform, distance] : views_) {
      Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows(
          end - begin, transform->n_features());
      transform->apply(row_range(X, begin, end), rows.data());
      measures.push_back(distance.measure(rows(kAll, distance.features()).cast<double>()));
    }
    const RowMatrix outputs = outputs_of(&predictions[begin * width], end - begin, width);
    for (Index i = 0; i < end - begin; ++i) {
      result[begin + i] = p_value(oddness(
          signs_of(X, begin + i, measures[0][i], measures[1][i], outputs.row(i), mean_outputs_)));
    }
  };
  job.for_ranges(X.n_rows, 24, 20.0 * static_cast<double>(X.n_rows * (X.n_columns + 100)),
                 measure_rows);
  return result;
}

}  // namespace rpensemble::detail
