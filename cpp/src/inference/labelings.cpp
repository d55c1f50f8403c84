#include "inference/labelings.hpp"

#include <algorithm>

#include "data/copies.hpp"
#include "stack/calibrator.hpp"

namespace rpensemble {
namespace detail {
namespace {

Labels relabelled(const DistinctRows& rows, const std::vector<int>& y) {
  Labels labels = rows.labels();
  require(std::ssize(y) == rows.all_labels().n_rows() && all_below(y, labels.n_classes()),
          "A labeling has ", y.size(), " labels for ", rows.all_labels().n_rows(),
          " rows, or a class that the data lack. Give each row one of the data's classes.");
  std::ranges::fill(labels.counts, 0);
  for (Index row = 0; row < labels.n_rows(); ++row)
    ++labels.counts[labels.y[row] = y[rows.first_copy(row)]];
  require(std::ranges::min(labels.counts) > 0,
          "A labeling leaves a class without rows. Pass permutations of the labels.");
  return labels;
}

}  // namespace

std::vector<double> score_labelings(const DistinctRows& rows, const Labelings& labelings,
                                    const Plan& plan, double effort, Index n_reference_rows,
                                    Key seed, Job& job) {
  // Chosen without the labels, so that all labelings share the products of these rows.
  Rows reference = numbers_below(rows.X().n_rows);
  Random(derive(seed, Stream::reference)).shuffle(reference);
  reference.resize(n_reference_rows);
  std::ranges::sort(reference);
  std::vector<Problem> problems;
  for (const std::vector<int>& y : labelings) {
    const Labels labels = relabelled(rows, y);
    problems.emplace_back(labels, labels.costs({}), make_splits({}, labels, seed), 1, seed)
        .reference = reference;
  }

  std::vector<double> strengths(labelings.size(), -std::numeric_limits<double>::infinity());
  const bool thread_safe = std::ranges::none_of(plan.families, [](const Family& family) {
    return family.ensemble.member.base.custom != nullptr;
  });
  job.plan(std::ssize(plan.families) * std::ssize(problems));
  for (Index transform = 0; transform < std::ssize(plan.transforms); ++transform) {
    const Features features(rows.X(), plan.transforms[transform], job);
    job.for_each(std::ssize(problems), thread_safe ? 1e9 : 0, [&](Index i, Index) {
      const TrainingSet set(features, problems[i]);
      for (const Family& family : plan.families) {
        if (family.transform != transform) continue;
        Job part = job.part(1);
        const LearnerFit fit = fit_family(family, set, effort, part);
        strengths[i] = std::max(
            strengths[i], Calibrator(problems[i], {&fit}, Combination::best, part).gain(part));
      }
    });
  }
  return strengths;
}

}  // namespace detail

std::vector<int> find_originals(const TrainingData& data, const Execution& execution) {
  detail::Job job(execution);
  const detail::Rows originals =
      detail::find_copied_rows(data.X, detail::Labels(data, true, job), job);
  return originals.empty() ? detail::numbers_below(data.X.n_rows) : originals;
}

}  // namespace rpensemble
