#include "models/ensemble_model.hpp"

#include "stack/estimate.hpp"
#include "stack/importances.hpp"

namespace rpensemble {
namespace detail {

const Predictor& EnsembleModel::predictor(Job& job) const {
  return predictor_.get_without_waiting([&] { return Predictor(stack, job); });
}

void EnsembleModel::logits(const CheckedRows& rows, double* out, Job& job) const {
  predictor(job).logits(rows.X, out, job);
  if (!rows.has_gaps || !stack.reference) return;
  const GapFiller& filler =
      gap_filler_.get_without_waiting([&] { return GapFiller(predictor(job), job); });
  std::vector<Index> unusual;
  job.for_each(rows.X.n_rows, 0, [&](Index row, Index) {
    if (filler.is_unusual(rows.X, row)) unusual.push_back(row);
  });
  filler.predict(rows.X, unusual, out, job);
}

void EnsembleModel::predict_proba(const CheckedRows& rows, double* proba, Job& job) const {
  on_panel(rows, [&](const CheckedRows& own) {
    if (own.has_gaps) {
      logits(own, proba, job);
      for (Index i = 0; i < own.X.n_rows; ++i)
        to_probabilities(std::span(proba + i * n_classes, n_classes), stack.costs);
      return;
    }
    const Index width = std::ssize(stack.families) * n_classes;
    const auto finish = [&](Index first, Index n, double* scores) {
      for (Index i = 0; i < n; ++i)
        stack.to_proba(scores + i * width, proba + (first + i) * n_classes);
    };
    predictor(job).score(own.X, finish, job);
  });
}

}  // namespace detail

std::vector<double> ProjectionEnsemble::feature_importances(const Execution& execution) const {
  const auto& own = static_cast<const detail::EnsembleModel&>(model());
  detail::Job job(execution);
  std::vector<double> importances = detail::column_importances(own.predictor(job), job);
  if (own.panel.empty()) return importances;
  std::vector<double> by_column(n_features());
  for (std::size_t i = 0; i < own.panel.size(); ++i) by_column[own.panel[i]] = importances[i];
  return by_column;
}

const std::optional<CrossFit>& ProjectionEnsemble::cross_fit() const {
  return static_cast<const detail::EnsembleModel&>(model()).stack.cross_fit;
}

}  // namespace rpensemble
