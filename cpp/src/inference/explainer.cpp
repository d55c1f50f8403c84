#include "inference/explainer.hpp"

#include <algorithm>

#include "stack/importances.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

/// So many reference rows stand for all the training rows.
constexpr Index kRowsForMean = 200;
constexpr Index kMostCellsKept = Index{1} << 25;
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
  return std::clamp<Index>(kMostCellsKept / (p * n_outputs), 2, wanted);
}

/// Makes each column of parts sum to its total, by changing each part in proportion to its size.
template <class Table, class Totals>
void add_up(Table& parts, const Totals& totals) {
  for (Index k = 0; k < parts.cols(); ++k) {
    const double size = parts.col(k).abs().sum();
    if (size > 0) parts.col(k) += parts.col(k).abs() / size * (totals(k) - parts.col(k).sum());
  }
}

/// A step such as centring makes each feature depend on the whole row, but a Shapley value changes
/// one cell with the others half way. This is how far that moves the features of a row against
/// those of another. Two complementary mixtures of the rows hold each cell of both.
Eigen::ArrayXf shift_of_frame(const Transform& transform, const MatrixView& row,
                              const MatrixView& other) {
  std::vector<double> cells = dense_copy(row);
  append(cells, dense_copy(other));
  const Index p = transform.n_features();
  Eigen::ArrayXXf whole(p, 2);
  Eigen::ArrayXXf mixed(p, 2);
  const MatrixView both(cells.data(), 2, row.n_columns);
  transform.apply(both, whole.data());
  Eigen::ArrayXf signs(p);
  Random random(0);
  for (Index f = 0; const Index j : transform.scaler->columns()) {
    const bool is_exchanged = random.uniform() < 0.5;
    if (is_exchanged) std::swap(cells[j], cells[row.n_columns + j]);
    signs[f++] = is_exchanged ? -1 : 1;
  }
  transform.apply(both, mixed.data());
  return signs * (mixed.col(0) - mixed.col(1)) - (whole.col(0) - whole.col(1));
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
    : predictor_(predictor), baselines_(predictor.stack().families.size()) {
  const Reference& reference = *predictor.stack().reference;
  const Index p = reference.rows.view().n_columns;
  const OwnedMatrix rows(reference.rows.view(), reference.in_proportion(kRowsForMean));
  mean_outputs_ = explained_outputs(predictor, rows.view(), job).colwise().mean();
  if (p <= kMostColumnsRefined)
    short_backgrounds_ = {reference.rows.view(), reference.in_proportion(kSampledBackgrounds)};
  if (p <= kMostColumnsSampled) return;
  n_backgrounds_ =
      std::min(count_backgrounds(p, predictor.stack().n_outputs()), reference.n_rows());
  for (const Predictor::Branch& branch : predictor.branches()) add_branch(branch, job);
}

// If a score is quadratic, and the backgrounds have the mean of all the rows, their chance adds the
// same to the parts of every row. Any row shows how much.
void Explainer::add_branch(const Predictor::Branch& branch, Job& job) {
  const Reference& reference = *predictor_.stack().reference;
  const Index p = branch.whole->n_features();
  const Rows chosen =
      reference.in_proportion(std::clamp<Index>(kMostCellsKept / p, 2, kRowsForMean));
  const Index n = std::ssize(chosen);
  Buffer<float> rows = transformed_reference(reference, chosen, *branch.whole);
  const Eigen::ArrayXf mean = Floats(rows.data(), p, n).rowwise().mean();
  Buffer<float>& few = backgrounds_.emplace_back(
      transformed_reference(reference, reference.in_proportion(n_backgrounds_), *branch.whole));
  Floats table(few.data(), p, n_backgrounds_);
  table.colwise() += (mean - table.rowwise().mean()).eval();
  // Two spectra mixed cell by cell are no spectrum, and have wild derivatives.
  Eigen::ArrayXf& mean_shift = mean_shifts_.emplace_back();
  const MatrixView all = reference.rows.view();
  for (const Index row : reference.ordered ? Rows() : chosen) {
    job.checkpoint();
    const Eigen::ArrayXf shift =
        shift_of_frame(*branch.whole, row_range(all, row, row + 1), row_range(all, 0, 1));
    if (mean_shift.size() == 0 && row > 0 && (shift == 0).all()) break;
    if (row == 0) continue;
    mean_shift.conservativeResizeLike(Eigen::ArrayXf::Zero(p));
    mean_shift += shift / static_cast<float>(n);
  }
  const Threads threads = predictor_.thread_safe() ? Threads::all : Threads::one;
  job.for_each(std::ssize(branch.families), threads, [&](Index place, Index) {
    const Index m = branch.families[place];
    const auto parts = [&](const float* row, const float* backgrounds, Index count) {
      job.checkpoint();
      return attribute(m, {row, backgrounds, count, p, &branch.reference, true}, job);
    };
    Baseline& baseline = baselines_[m];
    baseline.reaction = react(branch, m, rows.data(), n, job);
    baseline.offset = Table::Zero(p, outputs_of(mean_outputs_).cols());
    for (Index first = 0; first < n; first += n_backgrounds_) {
      const Index count = std::min(n_backgrounds_, n - first);
      const float* probe = &rows[(first + count) % n * p];
      baseline.offset += ratio(count, n) * (parts(probe, &rows[first * p], count) -
                                            parts(probe, few.data(), n_backgrounds_));
    }
    // An ensemble's votes are steeper than the probabilities that stand in for them. Between rows
    // that are mixed from two they are less so than between whole ones, hence the further root.
    const Table scores = outputs_of(baseline.reaction.scores);
    Eigen::Array2d squares = Eigen::Array2d::Constant(1e-300);
    for (const Index i : evenly_below(n / 2, n_backgrounds_)) {
      const Index other = n - 1 - i;
      squares[0] += (scores.row(i) - scores.row(other)).square().sum();
      squares[1] += parts(&rows[i * p], &rows[other * p], 1).colwise().sum().square().sum();
    }
    baseline.gain = std::pow(squares[0] / squares[1], 0.25);
  });
}

Explainer::Table Explainer::attribute(Index family, const Comparison& comparison, Job& job) const {
  const Stack& stack = predictor_.stack();
  const std::vector<double> parts = stack.families[family].scorer->attribute(comparison, job);
  return outputs_of(Table::Map(parts.data(), comparison.n_features, stack.n_outputs()));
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
    Buffer<float> moved = features;
    const Eigen::ArrayXf& mean_shift = mean_shifts_[backgrounds - backgrounds_.begin()];
    // Each cell's share in moving the whole row.
    Eigen::ArrayXd pulls = Eigen::ArrayXd::Zero(p);
    if (mean_shift.size() > 0) {
      const MatrixView first = row_range(stack.reference->rows.view(), 0, 1);
      Floats(moved.data(), p, 1) += shift_of_frame(*branch.whole, row, first) - mean_shift;
      pulls = (Floats(moved.data(), p, 1) -
               Eigen::ArrayXXf::Map(backgrounds->data(), p, n_backgrounds_).rowwise().mean())
                  .cast<double>();
      pulls *= pulls.sum() / (std::pow(pulls.sum(), 2) + pulls.square().sum() + 1e-300);
    }
    Table by_feature = Table::Zero(p, by_column.cols());
    for (const Index m : branch.families) {
      const Reaction of_row = react(branch, m, features.data(), 1, job);
      const auto& [reaction, offset, gain] = baselines_[m];
      const Table in_scores = -(reaction.scores.rowwise() - of_row.scores.row(0));
      const Table in_evidence = -(reaction.evidence.rowwise() - of_row.evidence.row(0));
      // The link is not linear. Its mean slope between the training rows and this one stands in.
      const double slope = in_evidence.abs().sum() / (in_scores.abs().sum() + 1e-300);
      const Comparison comparison = {
          moved.data(), backgrounds->data(), n_backgrounds_, p, &branch.reference, true};
      Table parts = slope * gain * (attribute(m, comparison, job) + offset);
      const Table totals = outputs_of(in_evidence.colwise().mean());
      parts.matrix() += pulls.matrix() * (totals - parts.colwise().sum()).eval().matrix();
      add_up(parts, totals);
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
