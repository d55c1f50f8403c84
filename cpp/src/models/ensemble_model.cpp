#include "models/ensemble_model.hpp"

#include "stack/importances.hpp"

namespace rpensemble {
namespace detail {

const Predictor& EnsembleModel::predictor(Job& job) const {
  return predictor_.get_without_waiting([&] { return Predictor(stack, job); });
}

const GapFiller& EnsembleModel::gap_filler(Job& job) const {
  return gap_filler_.get_without_waiting([&] { return GapFiller(predictor(job), job); });
}

void EnsembleModel::probabilities(const CheckedRows& rows, double* proba, Job& job) const {
  const Index width = std::ssize(stack.families) * n_classes;
  const auto finish = [&](Index first, Index n, double* scores) {
    for (Index i = 0; i < n; ++i)
      stack.to_prediction(scores + i * width, proba + (first + i) * n_classes);
  };
  predictor(job).score(rows.X, finish, job);
  if (!rows.has_gaps || !stack.reference) return;
  const GapFiller& filler = gap_filler(job);
  std::vector<Index> unusual;
  job.for_each(rows.X.n_rows, Threads::one, [&](Index row, Index) {
    if (filler.is_unusual(rows.X, row)) unusual.push_back(row);
  });
  filler.predict(rows.X, unusual, proba, job);
  for (const Index i : unusual) stack.response->apply(std::span(proba + i * n_classes, n_classes));
}

void EnsembleModel::predict_proba(const CheckedRows& rows, double* proba, Job& job) const {
  // Rows that are copied to be divided go a few at a time.
  const Index n = rows.X.n_rows;
  const Index step =
      depth ? round_up(ceil_div(Index{1} << 22, n_features), 64 * job.n_threads()) : n;
  for (Index first = 0; first < n; first += step) {
    as_read({row_range(rows.X, first, std::min(first + step, n)), rows.has_gaps}, job,
            [&](const CheckedRows& read) { probabilities(read, proba + first * n_classes, job); });
  }
}

void EnsembleModel::require_reference(std::string_view what) const {
  require(stack.reference != nullptr, what,
          " needs some training rows, but this model was saved by release 0.1, which kept none. "
          "Fit it again.");
}

Explanation EnsembleModel::explain(const CheckedRows& rows, Job& job) const {
  require_reference("explain");
  const Explainer& explainer =
      explainer_.get_without_waiting([&] { return Explainer(predictor(job), job); });
  Explanation result = {{}, explainer.base_values()};
  const Index n_outputs = std::ssize(result.base_values);
  const Index n = rows.X.n_rows;
  result.values = {std::vector<double>(n * n_features * n_outputs), {n, n_features, n_outputs}};
  as_read(rows, job, [&](const CheckedRows& read) {
    std::vector<double> proba(n * n_classes);
    probabilities(read, proba.data(), job);
    const GapFiller* filler = read.has_gaps ? &gap_filler(job) : nullptr;
    const Threads threads = predictor(job).thread_safe() ? Threads::all : Threads::one;
    job.for_each(n, threads, [&](Index i, Index) {
      const std::vector<double> values =
          explainer.explain(row_range(read.X, i, i + 1), &proba[i * n_classes],
                            filler != nullptr && filler->is_unusual(read.X, i), job);
      for (Index j = 0; j < read.X.n_columns; ++j) {
        const Index cell = i * n_features + (panel.empty() ? j : panel[j]);
        std::copy_n(&values[j * n_outputs], n_outputs, &result.values[cell * n_outputs]);
      }
    });
  });
  return result;
}

std::vector<double> EnsembleModel::typicality(const CheckedRows& rows, Job& job) const {
  require_reference("typicality");
  require(stack.cross_fit.has_value(),
          "typicality needs held-out predictions, but this fit made no folds. Fit with "
          "threshold='cross_fit'.");
  const Typicality& measure =
      typicality_.get_without_waiting([&] { return Typicality(stack, job); });
  return as_read(rows, job, [&](const CheckedRows& read) {
    std::vector<double> proba(read.X.n_rows * n_classes);
    probabilities(read, proba.data(), job);
    return measure.p_values(read.X, proba, job);
  });
}

static const EnsembleModel& as_ensemble(const Model& model) {
  return static_cast<const EnsembleModel&>(model);
}

}  // namespace detail

std::vector<double> ProjectionEnsemble::feature_importances(const Execution& execution) const {
  const auto& fitted = as_ensemble(model());
  detail::Job job(execution);
  std::vector<double> importances = detail::column_importances(fitted.predictor(job), job);
  if (fitted.panel.empty()) return importances;
  std::vector<double> by_column(n_features());
  for (std::size_t i = 0; i < fitted.panel.size(); ++i) by_column[fitted.panel[i]] = importances[i];
  return by_column;
}

Explanation ProjectionEnsemble::explain(const MatrixView& X, const Execution& execution) const {
  detail::Job job(execution);
  return as_ensemble(model()).explain(model().check_rows(X, job), job);
}

std::vector<double> ProjectionEnsemble::typicality(const MatrixView& X,
                                                   const Execution& execution) const {
  detail::Job job(execution);
  return as_ensemble(model()).typicality(model().check_rows(X, job), job);
}

const std::vector<std::string>& ProjectionEnsemble::notes() const {
  return as_ensemble(model()).notes;
}

const std::optional<CrossFit>& ProjectionEnsemble::cross_fit() const {
  return as_ensemble(model()).stack.cross_fit;
}

}  // namespace rpensemble
