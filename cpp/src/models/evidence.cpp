// The signature and the evaluation of classes.
#include "evidence/evaluate.hpp"
#include "inference/audit.hpp"
#include "inference/signature.hpp"
#include "study/outcomes/classes.hpp"

namespace rpensemble {
namespace detail {
namespace {

/// Calls use(data) with a fold's training rows.
template <class Use>
auto with_training_rows(const TrainingData& all, const Fold& fold, const Use& use) {
  const OwnedMatrix rows(all.X, fold.train);
  TrainingData data(rows.view(), fold.y);
  data.groups = fold.groups;
  data.class_names = all.class_names;
  data.feature_names = all.feature_names;
  return use(data);
}

/// The function has to outlive it. Classes that a fold lacks are numbered out, with probability 0.
Procedure local_procedure(std::string name, const TrainingData& all,
                          const FitAndPredict& function) {
  const auto predict = [&](Fold fold) {
    const Index n_classes = std::ranges::max(all.y) + 1;
    const std::vector<Index> sizes = Levels(fold.y, n_classes).sizes;
    const Rows present = numbers_where(n_classes, [&](Index k) { return sizes[k] > 0; });
    for (int& k : fold.y) k = place_among(present, k);
    const std::vector<double> found = with_training_rows(all, fold, [&](TrainingData& data) {
      if (std::ssize(present) < n_classes) data.class_names.clear();
      return function(data, OwnedMatrix(all.X, fold.test).view());
    });
    const Index n = std::ssize(fold.test);
    require_length("What fit_and_predict returns", std::ssize(found), n * std::ssize(present),
                   "pairs of a row and a class");
    Predictions result = {std::vector<double>(n * n_classes)};
    RowMatrix::Map(result.proba.data(), n, n_classes)(kAll, present) =
        RowMatrix::Map(found.data(), n, std::ssize(present));
    return result;
  };
  return {std::move(name),
          [=](const std::vector<Fold>& folds) { return std::vector{predict(folds[0])}; }};
}

template <class Ensemble, class Options>
Evaluation evaluate_ensemble(std::string name, const TrainingData& data, const Options& model,
                             const EvaluationOptions& options, const Execution& execution) {
  require(model.cv.splits.empty(), "The model's cv has splits of all the rows, but each fold of ",
          "evaluate fits to some of them. Give cv a number of folds.");
  // A fit's own progress is not the evaluation's, but it still lets the caller cancel.
  double share_done = 0;
  const auto report = [&](double) {
    return !execution.on_progress || execution.on_progress(share_done);
  };
  const Execution of_fits = {execution.n_threads, report};
  const FitAndPredict function = [&](const TrainingData& rows, const MatrixView& test) {
    return Ensemble::fit(rows, model, of_fits).predict_proba(test, of_fits);
  };
  Procedure procedure = local_procedure(std::move(name), data, function);
  procedure.signal_strengths = [&](const std::vector<Fold>& folds) {
    return with_training_rows(data, folds[0], [&](TrainingData& rows) {
      rows.y = collect(folds[0].train, [&](Index row) { return data.y[row]; });
      return signal_strengths(rows, collect(folds, &Fold::y), model, of_fits);
    });
  };
  return evaluate(data, procedure, options,
                  {execution.n_threads, [&](double share) { return report(share_done = share); }});
}

}  // namespace
}  // namespace detail

Signature find_signature(const TrainingData& data, const SignatureOptions& options,
                         const Execution& execution) {
  detail::Job job(execution);
  const detail::DistinctRows rows(data.X, study_of_classes(data, true, job), job);
  Signature result = detail::find_signature(rows, options, job);
  result.notes = audit(rows, data.feature_names, detail::Counts::thinned, job);
  return result;
}

Evaluation evaluate(const TrainingData& data, Procedure procedure, const EvaluationOptions& options,
                    const Execution& execution) {
  procedure.n_at_once = std::min<Index>(procedure.n_at_once, 1'000'000);
  detail::Job job(execution);
  return detail::evaluate({data.X, study_of_classes(data, true, job), job}, data.feature_names,
                          procedure, options, job);
}

Evaluation evaluate(const TrainingData& data, const FitAndPredict& fit_and_predict,
                    const EvaluationOptions& options, const Execution& execution) {
  detail::require(fit_and_predict != nullptr, "fit_and_predict is empty. Pass a function.");
  return evaluate(data, detail::local_procedure("A classifier", data, fit_and_predict), options,
                  execution);
}

Evaluation evaluate(const TrainingData& data, const AutoProjectionOptions& model,
                    const EvaluationOptions& options, const Execution& execution) {
  return detail::evaluate_ensemble<AutoProjectionClassifier>("AutoProjectionClassifier", data,
                                                             model, options, execution);
}

Evaluation evaluate(const TrainingData& data, const RandomProjectionOptions& model,
                    const EvaluationOptions& options, const Execution& execution) {
  return detail::evaluate_ensemble<RandomProjectionClassifier>("RandomProjectionClassifier", data,
                                                               model, options, execution);
}

}  // namespace rpensemble
