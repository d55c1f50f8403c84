#include "evidence/evaluate.hpp"

#include "inference/audit.hpp"

namespace rpensemble::detail {

Evaluation evaluate(const DistinctRows& distinct, const std::vector<std::string>& names,
                    const Procedure& procedure, const EvaluationOptions& options, Job& job) {
  require(procedure.fit_and_predict != nullptr && procedure.n_at_once > 0,
          "The procedure lacks fit_and_predict, or its n_at_once is under 1. Set both.");
  const Study& study = distinct.whole;
  require_testable(study);
  const Study design = distinct.study.with_variances_in(distinct.X, job);
  require_permutable(design, options.n_permutations);

  // Past some hundreds of groups, a fifth fewer rows to learn from hardly shows.
  const Index n_folds = study.n_groups() <= 500 ? 10 : 5;
  const std::array partitions = {
      Partition(study, n_folds, derive(options.seed, Stream::evaluation, 0)),
      Partition(study, n_folds, derive(options.seed, Stream::evaluation, 1))};
  const Index n_fits = 2 * std::ssize(partitions[0].splits);
  const Index n_test_fits = options.n_permutations == 0 ? 0 : 2 * n_fits;
  job.plan(n_fits + n_test_fits);
  const std::vector<HeldOutPredictions> repeats =
      predict_held_out(procedure, partitions, false, job);
  Evaluation result = {
      .metrics = study.outcome().metrics(study, repeats),
      .proba = {repeats[0].proba, {study.n_rows(), study.outcome().n_outputs()}},
      .predicted = repeats[0].labels,
      .groups = study.groups().empty() ? numbers_below(study.n_rows()) : study.groups(),
      .pools = repeats[0].pools,
      .method = text(procedure.name, ", on ", study.n_rows(), " rows",
                     study.groups().empty() ? "" : text(" in ", study.n_groups(), " groups"),
                     ", by ", n_fits / 2, "-fold cross-validation repeated 2 times."),
      .notes = audit(distinct, names, Counts::as_given, job)};
  append(result.notes, notes_on(distinct.study, repeats));
  Job test = job.part(n_test_fits);
  if (n_test_fits > 0) result.permutations = test_permutations(design, procedure, options, test);
  return result;
}

}  // namespace rpensemble::detail
