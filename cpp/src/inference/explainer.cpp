#include "inference/explainer.hpp"

#include <algorithm>

#include "stack/importances.hpp"

namespace rpensemble::detail {
namespace {

/// The backgrounds are moved to the mean of so many reference rows, which makes the linear part of
/// an explanation far more exact than their own number would.
constexpr Index kRowsForMean = 200;
/// A share of the votes can be 0, whose logarithm cannot be explained.
constexpr double kLeastVoteShare = 1e-4;

using Floats = Eigen::Map<Eigen::ArrayXXf>;

/// Sampling costs a prediction for each column and background. Rows of up to the first number of
/// columns have all their values sampled, and those of up to the second have their largest ones.
constexpr Index kMostColumnsSampled = 16;
constexpr Index kMostColumnsRefined = 100;
constexpr Index kLeadingColumns = 10;
constexpr Index kSampledBackgrounds = 128;

/// With many features, the backgrounds' differences average out.
Index count_backgrounds(Index p, Index n_outputs) {
  const Index wanted = std::max(p <= 100 ? Index{32} : 8, std::min<Index>(n_outputs, 32));
  return std::clamp<Index>((Index{1} << 25) / (p * n_outputs), 2, wanted);
}

Buffer<float> make_backgrounds(const Reference& reference, Index count, const Transform& transform,
                               Job& job) {
  const Index p = transform.n_features();
  Buffer<float> backgrounds =
      transformed_reference(reference, reference.in_proportion(count), transform);
  const Rows rows = reference.in_proportion(kRowsForMean);
  Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(p);
  for (const auto row : rows) {
    job.checkpoint();
    sum += Floats(transformed_reference(reference, {row}, transform).data(), p, 1);
  }
  Floats table(backgrounds.data(), p, count);
  table.colwise() += (sum / static_cast<float>(rows.size()) - table.rowwise().mean()).eval();
  return backgrounds;
}

/// Makes each column of parts sum to its total, by changing each part in proportion to its size.
template <class Table, class Totals>
void add_up(Table& parts, const Totals& totals) {
  for (Index k = 0; k < parts.cols(); ++k) {
    const double size = parts.col(k).abs().sum();
    if (size > 0) parts.col(k) += parts.col(k).abs() / size * (totals(k) - parts.col(k).sum());
  }
}

/// Up to a constant.
void to_explained(const Stack& stack, std::span<double> prediction) {
  if (!stack.vote_weights.empty()) as_array(prediction) = as_array(prediction).max(kLeastVoteShare);
  stack.response->invert(prediction);
}

}  // namespace

RowMatrix explained_outputs(const Predictor& predictor, const MatrixView& X, Job& job) {
  const Stack& stack = predictor.stack();
  RowMatrix outputs(X.n_rows, stack.n_outputs());
  const auto finish = [&](Index first, Index n, double* scores) {
    for (Index i = 0; i < n; ++i) {
      stack.to_prediction(scores + i * std::ssize(stack.families) * outputs.cols(),
                          &outputs(first + i, 0));
      to_explained(stack, std::span(&outputs(first + i, 0), outputs.cols()));
    }
  };
  Job part = job.part(0);
  predictor.score(X, finish, part);
  return outputs;
}

Explainer::Explainer(const Predictor& predictor, Job& job)
    : predictor_(predictor), reactions_(predictor.stack().families.size()) {
  const Reference& reference = *predictor.stack().reference;
  const Index p = reference.rows.view().n_columns;
  const OwnedMatrix rows(reference.rows.view(), reference.in_proportion(kRowsForMean));
  mean_outputs_ = explained_outputs(predictor, rows.view(), job).colwise().mean();
  if (p <= kMostColumnsRefined)
    short_backgrounds_ = {reference.rows.view(), reference.in_proportion(kSampledBackgrounds)};
  if (p <= kMostColumnsSampled) return;
  n_backgrounds_ =
      std::min(count_backgrounds(p, predictor.stack().n_outputs()), reference.n_rows());
  for (const Predictor::Branch& branch : predictor.branches()) {
    backgrounds_.push_back(make_backgrounds(reference, n_backgrounds_, *branch.whole, job));
    for (const Index m : branch.families)
      reactions_[m] = react(branch, m, backgrounds_.back().data(), n_backgrounds_, job);
  }
  const Stack& stack = predictor.stack();
  Table evidence(rows.view().n_rows, std::ssize(stack.families) * stack.n_outputs());
  const auto finish = [&](Index first, Index n, double* scores) {
    for (Index i = 0; i < n * std::ssize(stack.families); ++i) {
      stack.families[i % stack.families.size()].link.apply(
          scores + i * stack.n_outputs(), &evidence(first, 0) + i * stack.n_outputs());
    }
  };
  Job part = job.part(0);
  predictor.score(rows.view(), finish, part);
  const Table means = evidence.colwise().mean();
  mean_evidence_ = Table::Map(means.data(), std::ssize(stack.families), stack.n_outputs());
}

Explainer::Reaction Explainer::react(const Predictor::Branch& branch, Index family,
                                     const float* rows, Index n, Job& job) const {
  const FittedFamily& fitted = predictor_.stack().families[family];
  const Index n_outputs = predictor_.stack().n_outputs();
  Tile tile;
  TileLayout::Scratch scratch;
  const TileLayout layout(fitted.scorer->reads(), branch.whole->n_features());
  layout.fill(tile, rows, n, &branch.reference, scratch);
  Reaction reaction = {Table(n, n_outputs), Table(n, n_outputs)};
  fitted.scorer->score(tile, {reaction.scores.data(), n_outputs}, job);
  for (Index i = 0; i < n; ++i) fitted.link.apply(&reaction.scores(i, 0), &reaction.evidence(i, 0));
  for (Table* table : {&reaction.scores, &reaction.evidence})
    table->colwise() -= table->rowwise().mean().eval();
  return reaction;
}

Explainer::Table Explainer::outputs_of(const Table& by_output) {
  if (by_output.cols() == 2) return by_output.col(1) - by_output.col(0);
  return by_output.colwise() - by_output.rowwise().mean();
}

std::vector<double> Explainer::base_values() const {
  const Stack& stack = predictor_.stack();
  const auto shifted = [&](Index, Index k) {
    return mean_outputs_(0, k) + stack.response->shift(k);
  };
  const Table outputs = outputs_of(Table::NullaryExpr(1, stack.n_outputs(), shifted));
  return {outputs.data(), outputs.data() + outputs.size()};
}

void Explainer::add_families(const MatrixView& row, Eigen::Ref<Table> by_column, Job& job) const {
  const Stack& stack = predictor_.stack();
  auto backgrounds = backgrounds_.begin();
  for (const Predictor::Branch& branch : predictor_.branches()) {
    const Index p = branch.whole->n_features();
    Buffer<float> features(p);
    branch.whole->apply(row, features.data());
    Table by_feature = Table::Zero(p, by_column.cols());
    for (const Index m : branch.families) {
      const Reaction of_row = react(branch, m, features.data(), 1, job);
      const Table in_scores = -(reactions_[m].scores.rowwise() - of_row.scores.row(0));
      const Table in_evidence = -(reactions_[m].evidence.rowwise() - of_row.evidence.row(0));
      // The link is not linear. Its mean slope between the backgrounds and the row stands for it.
      const double slope = (in_scores * in_evidence).sum() / (in_scores.square().sum() + 1e-300);
      const std::vector<double> in_score = stack.families[m].scorer->attribute(
          {features.data(), backgrounds->data(), n_backgrounds_, p, &branch.reference}, job);
      Table parts =
          slope * outputs_of(Eigen::Map<const Table>(in_score.data(), p, stack.n_outputs()));
      add_up(parts, outputs_of(of_row.evidence - mean_evidence_.row(m)));
      by_feature += stack.families[m].weight * parts;
    }
    by_column(branch.whole->scaler->columns(), kAll) += by_feature;
    ++backgrounds;
  }
}

void Explainer::sample_leading(const MatrixView& row, Eigen::Ref<Table> by_column, Job& job) const {
  const bool takes_all = row.n_columns <= kMostColumnsSampled;
  const Eigen::ArrayXd sizes = by_column.abs().rowwise().sum();
  Rows others = numbers_below(row.n_columns);
  std::ranges::stable_sort(others, std::greater(), [&](Index j) { return sizes[j]; });
  const Index count = takes_all ? row.n_columns : kLeadingColumns;
  auto players = collect(std::span(others).first(count), [](auto j) { return Rows{j}; });
  others.erase(others.begin(), others.begin() + count);
  if (!takes_all) players.push_back(others);
  const MatrixView backgrounds = short_backgrounds_.value().view();
  const Table sampled =
      outputs_of(sample_shapley_values(predictor_, row, players, backgrounds,
                                       backgrounds.n_rows * (takes_all ? 2 : 1), job)
                     .array());
  for (Index i = 0; i < count; ++i) by_column.row(players[i][0]) = sampled.row(i);
  if (takes_all) return;
  Table rest = by_column(others, kAll);
  add_up(rest, sampled.row(count));
  by_column(others, kAll) = rest;
}

std::vector<double> Explainer::explain(const MatrixView& row, const double* prediction,
                                       bool unknown_gaps, Job& job) const {
  const Stack& stack = predictor_.stack();
  const Index n_outputs = stack.n_outputs();
  const std::vector<double> base = base_values();
  std::vector<double> values(row.n_columns * base.size());
  Eigen::Map<Table> by_column(values.data(), row.n_columns, std::ssize(base));
  if (row.n_columns > kMostColumnsSampled) add_families(row, by_column, job);
  if (short_backgrounds_) sample_leading(row, by_column, job);
  // Should nothing respond to anything, the features share the output evenly.
  by_column(stack.families[0].transform->scaler->columns(), kAll) += 1e-300;
  // A row of gaps gets the class frequencies, which are not the mean output.
  const Table unknown =
      outputs_of(Table::Map(stack.reference->blind_outputs().data(), 1, n_outputs) - mean_outputs_);
  for_each_nonzero(row, 0, [&](Index column, double value) {
    if (unknown_gaps && std::isnan(value)) by_column.row(column) = unknown / row.n_columns;
  });
  Table outputs = Table::Map(prediction, 1, n_outputs);
  to_explained(stack, std::span(outputs.data(), n_outputs));
  add_up(by_column, outputs_of(outputs - mean_outputs_));
  std::ranges::replace_if(values, [](double x) { return std::abs(x) < 1e-200; }, 0.0);
  return values;
}

}  // namespace rpensemble::detail
