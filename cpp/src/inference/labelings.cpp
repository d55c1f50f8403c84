#include "inference/labelings.hpp"

#include "stack/calibrator.hpp"

namespace rpensemble::detail {

std::vector<Problem> labelled_problems(const Study& study, const Labelings& labelings,
                                       const CrossValidation& cv, Index n_reference_rows,
                                       Key seed) {
  // Chosen without the labels, so that all labelings share the products of these rows.
  Rows reference = numbers_below(study.n_rows());
  Random(derive(seed, Stream::reference)).shuffle(reference);
  reference.resize(std::min(n_reference_rows, study.n_rows()));
  std::ranges::sort(reference);
  Rows examples(study.levels().count());
  for (std::int32_t row = 0; row < study.n_rows(); ++row)
    examples[study.levels().of_row[row]] = row;
  Index n_folds = cv.n_folds;
  if (!cv.splits.empty()) {
    const Index n_tested = std::max<Index>(std::ssize(cv.splits[0].test), 1);
    n_folds = std::max<Index>(ceil_div(study.n_given(), n_tested), 2);
  }
  std::vector<Problem> problems;
  Rows sources(study.n_rows());
  for (const std::vector<int>& y : labelings) {
    require_length("A labeling", std::ssize(y), study.n_given(), "rows");
    require(all_below(y, std::ssize(examples)),
            "A labeling has a class that the data lack. Pass permutations of the labels.");
    for (Index row = 0; row < study.n_rows(); ++row)
      sources[row] = examples[y[study.given_row(row)]];
    const Study labelled = study.with_outcomes_of(sources);
    require(std::ranges::min(labelled.levels().sizes) > 0,
            "A labeling leaves a class without rows. Pass permutations of the labels.");
    problems.emplace_back(labelled, labelled.cross_fitting_splits({n_folds, {}}, 1, seed))
        .reference = reference;
  }
  return problems;
}

std::vector<double> score_labelings(const MatrixView& X, const std::vector<Problem>& problems,
                                    const Plan& plan, Job& job) {
  std::vector<double> strengths(problems.size(), -std::numeric_limits<double>::infinity());
  const auto is_safe = [](const Family& family) { return family.learner->thread_safe(); };
  const Threads threads = std::ranges::all_of(plan.families, is_safe) ? Threads::all : Threads::one;
  job.plan(std::ssize(plan.families) * std::ssize(problems));
  for (Index transform = 0; transform < std::ssize(plan.transforms); ++transform) {
    if (std::ranges::count(plan.families, transform, &Family::transform) == 0) continue;
    const Features features(X, plan.transforms[transform], job);
    job.for_each(std::ssize(problems), threads, [&](Index i, Index) {
      const TrainingSet set(features, problems[i]);
      for (const Family& family : plan.families) {
        if (family.transform != transform) continue;
        Job part = job.part(1);
        const FamilyFit fit = {family.learner->cross_fit(set, family.draw, part)};
        strengths[i] = std::max(
            strengths[i], Calibrator(problems[i], {&fit, 1}, Combination::best, part).gain(part));
      }
    });
  }
  return strengths;
}

}  // namespace rpensemble::detail
