#include "models/preparations.hpp"

#include "transform/features.hpp"

namespace rpensemble::detail {

using enum Values;

Preparer::Preparer(const MatrixView& X, const std::optional<DataTraits>& traits, Job& job)
    : X_(X),
      summaries_(summarise_columns(X, Scaling::standard, job)),
      scaler_(std::make_shared<Scaler>(Scaler::in_own_units(summaries_, X.n_rows))),
      traits_(traits ? *traits : DataTraits(X, summaries_, *scaler_, job)),
      sparse_(stays_sparse(X, scaler_->n_features())),
      alike_(has_long_rows() && (traits_.skewed || traits_.rows_vary_in_level)) {
  traits_.ordered = traits_.ordered && has_long_rows() && !traits;
  // Without those steps nothing needs the columns' own units, and no result depends on them.
  if (!alike_ && !traits_.ordered && !sparse_) {
    scaler_ = std::make_shared<Scaler>(summaries_, Scaling::standard, X.n_rows, Gaps::kept);
  }
}

/// Gaps are filled first, with a quantile of their column.
Preparation Preparer::prepared(const char* name, std::vector<StepChoice> steps, double fill) const {
  if (traits_.has_gaps) steps.insert(steps.begin(), {"fill_gaps", fill});
  return {name, {scaler_, std::move(steps)}};
}

std::optional<Preparation> Preparer::prepare(Values values) const {
  if (values == gaps) return prepare_gaps();
  if (scaler_->n_features() == 0) return {};
  if (sparse_) return prepare_sparse(values);
  const StepChoice standardise = {"standardise", 1};
  const StepChoice centre = {"standardise", 0};
  const StepChoice clip = {"soft_clip", 4};
  const StepChoice scale_rows = {"centre_rows", 1};
  const auto only_if = [](bool suits, Preparation preparation) {
    return suits ? std::optional(std::move(preparation)) : std::nullopt;
  };
  switch (values) {
    case standardised:
      return prepared("standard scores", {standardise});
    case clipped:
      return prepared("clipped scores", {standardise, clip});
    case normal_scores:
      return prepared("normal scores", {{"normal_scores"}, standardise});
    case row_scores:
      return only_if(has_long_rows(), prepared("normal scores within each row",
                                               {{"normal_scores"}, standardise, scale_rows}));
    case logs:
      return only_if(
          alike_, prepared("log ratios", {{"logarithm"}, {"centre_rows"}, standardise, clip}, 0));
    case ranks:
      return only_if(alike_, prepared("ranks", {{"rank_rows"}, centre}));
    case root_shares:
      return only_if(alike_ && traits_.non_negative,
                     prepared("roots of shares", {{"square_root"}, {"unit_length"}, centre}));
    case pareto:
      return only_if(alike_, prepared("Pareto scaling", {{"standardise", 0.5}}));
    case slopes:
      return only_if(traits_.ordered, prepared("first derivatives",
                                               {scale_rows, {"derivative", 1}, standardise, clip}));
    default:
      return only_if(traits_.ordered, prepared("second derivatives",
                                               {{"derivative", 2}, scale_rows, standardise, clip}));
  }
}

/// Only steps that leave the zeros of a column equal.
std::optional<Preparation> Preparer::prepare_sparse(Values values) const {
  if (values == logs && !traits_.has_gaps)
    return Preparation{"logarithms", {scaler_, {{"logarithm"}}}};
  if (values != standardised && values != clipped) return {};
  const auto scaler = std::make_shared<Scaler>(summaries_, Scaling::standard, X_.n_rows);
  if (values == standardised) return Preparation{"standard scores", {scaler, {}}};
  return Preparation{"clipped scores", {scaler, {{"soft_clip", 4}}}};
}

std::optional<Preparation> Preparer::prepare_gaps() const {
  Rows columns = numbers_where(X_.n_columns, [&](Index j) {
    return summaries_[j].n_gaps >= 2 && summaries_[j].n_gaps != X_.n_rows;
  });
  if (columns.empty()) return {};
  std::vector<StepChoice> steps = {{"mark_gaps"}};
  if (!stays_sparse(X_, std::ssize(columns))) steps.push_back({"standardise", 1});
  const auto scaler = std::make_shared<Scaler>(Scaler::of_columns(columns, X_.n_columns));
  return Preparation{"which values are missing", {scaler, std::move(steps)}};
}

}  // namespace rpensemble::detail
