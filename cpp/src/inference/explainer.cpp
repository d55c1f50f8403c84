#include "inference/explainer.hpp"

#include <algorithm>

#include "inference/shapley.hpp"
#include "stack/importances.hpp"

namespace rpensemble::detail {
namespace {

/// The backgrounds are moved to the mean of so many reference rows, which makes the linear part of
/// an explanation far more exact than their own number would.
constexpr Index kRowsForMean = 200;
/// A share of the votes can be 0, whose logarithm cannot be explained.
constexpr double kLeastVoteShare = 1e-4;

using Floats = Eigen::Map<Eigen::ArrayXXf>;

/// Rows of up to so many columns have their Shapley values sampled, from so many backgrounds.
constexpr Index kMostColumnsSampled = 16;
constexpr Index kSampledBackgrounds = 64;

/// With many features, the backgrounds' differences average out.
Index count_backgrounds(Index p, Index n_classes) {
  const Index wanted = std::max(p <= 100 ? Index{32} : 8, std::min<Index>(n_classes, 32));
  return std::clamp<Index>((Index{1} << 25) / (p * n_classes), 2, wanted);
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
  Floats own(backgrounds.data(), p, count);
  own.colwise() += (sum / static_cast<float>(rows.size()) - own.rowwise().mean()).eval();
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

}  // namespace

Explainer::Explainer(const Predictor& predictor, Job& job)
    : predictor_(predictor), responses_(predictor.stack().families.size()) {
  const Reference& reference = *predictor.stack().reference;
  const Index p = reference.rows.view().n_columns;
  if (p <= kMostColumnsSampled) {
    short_backgrounds_ = OwnedMatrix::of_columns(
        OwnedMatrix(reference.rows.view(), reference.in_proportion(kSampledBackgrounds)).view(),
        numbers_below(p));
    return;
  }
  n_backgrounds_ =
      std::min(count_backgrounds(p, predictor.stack().n_classes()), reference.n_rows());
  for (const Predictor::Branch& branch : predictor.branches()) {
    backgrounds_.push_back(make_backgrounds(reference, n_backgrounds_, *branch.whole, job));
    for (const Index m : branch.families)
      responses_[m] = respond(branch, m, backgrounds_.back().data(), n_backgrounds_, job);
  }
}

Explainer::Response Explainer::respond(const Predictor::Branch& branch, Index family,
                                       const float* rows, Index n, Job& job) const {
  const FittedFamily& own = predictor_.stack().families[family];
  const Index n_classes = predictor_.stack().n_classes();
  Tile tile;
  TileLayout::Scratch scratch;
  const TileLayout layout(own.scorer->reads(), branch.whole->n_features());
  layout.fill(tile, rows, n, &branch.reference, scratch);
  Response response = {Table(n, n_classes), Table(n, n_classes)};
  own.scorer->score(tile, {response.scores.data(), n_classes}, job);
  for (Index i = 0; i < n; ++i) own.link.apply(&response.scores(i, 0), &response.evidence(i, 0));
  for (Table* table : {&response.scores, &response.evidence})
    table->colwise() -= table->rowwise().mean().eval();
  return response;
}

Explainer::Table Explainer::outputs_of(const Table& by_class) {
  if (by_class.cols() == 2) return by_class.col(1) - by_class.col(0);
  return by_class.colwise() - by_class.rowwise().mean();
}

std::vector<double> Explainer::base_values() const {
  const Stack& stack = predictor_.stack();
  const Table logits = Table::NullaryExpr(1, stack.n_classes(), [&](Index, Index k) {
    return std::log(static_cast<double>(stack.reference->class_counts[k]) * stack.costs[k]);
  });
  const Table outputs = outputs_of(logits);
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
      const Response own = respond(branch, m, features.data(), 1, job);
      const Table in_scores = -(responses_[m].scores.rowwise() - own.scores.row(0));
      const Table in_evidence = -(responses_[m].evidence.rowwise() - own.evidence.row(0));
      // The link is not linear. Its mean slope between the backgrounds and the row stands for it.
      const double slope = (in_scores * in_evidence).sum() / (in_scores.square().sum() + 1e-300);
      const std::vector<double> in_score = stack.families[m].scorer->attribute(
          {features.data(), backgrounds->data(), n_backgrounds_, p, &branch.reference}, job);
      Table parts =
          slope * outputs_of(Eigen::Map<const Table>(in_score.data(), p, stack.n_classes()));
      add_up(parts, outputs_of(in_evidence.colwise().mean()));
      by_feature += stack.families[m].weight * parts;
    }
    by_column(branch.whole->scaler->columns(), Eigen::all) += by_feature;
    ++backgrounds;
  }
}

std::vector<double> Explainer::explain(const MatrixView& row, const double* proba,
                                       bool unknown_gaps, Job& job) const {
  const Stack& stack = predictor_.stack();
  const Index n_classes = stack.n_classes();
  const std::vector<double> base = base_values();
  std::vector<double> values(row.n_columns * base.size());
  Eigen::Map<Table> by_column(values.data(), row.n_columns, std::ssize(base));
  if (short_backgrounds_) {
    const OwnedMatrix dense = OwnedMatrix::of_columns(row, numbers_below(row.n_columns));
    by_column = outputs_of(Table::Map(
        sample_shapley_values(predictor_, dense.view(), short_backgrounds_->view(), job).data(),
        row.n_columns, n_classes));
  } else {
    add_families(row, by_column, job);
  }
  // Should nothing respond to anything, the features share the output evenly.
  by_column(stack.families[0].transform->scaler->columns(), Eigen::all) += 1e-300;
  for_each_nonzero(row, 0, [&](Index column, double value) {
    if (unknown_gaps && std::isnan(value)) by_column.row(column) = 0;
  });
  const double least =
      stack.vote_weights.empty() ? std::numeric_limits<double>::min() : kLeastVoteShare;
  add_up(by_column,
         Table(outputs_of(Eigen::Map<const Table>(proba, 1, n_classes).max(least).log()) -
               Eigen::Map<const Table>(base.data(), 1, by_column.cols())));
  std::ranges::replace_if(values, [](double x) { return std::abs(x) < 1e-200; }, 0.0);
  return values;
}

}  // namespace rpensemble::detail
