#include "stack/plan.hpp"

#include <algorithm>
#include <set>

#include "ensemble/ensemble.hpp"

namespace rpensemble::detail {

bool Plan::fits_in_memory(const MatrixView& X) const {
  constexpr Index kMostCells = Index{1} << 25;
  const Index p = transforms[0].scaler->n_features();
  return transforms.size() == 1 || stays_sparse(X, p) ||
         X.n_rows * p * std::ssize(transforms) <= kMostCells;
}

LearnerFit fit_family(const Family& family, const TrainingSet& set, double effort, Job& job) {
  if (!family.learner.empty()) return fit_learner(family.learner, set, family.settings, job);
  if (effort == 1) return fit_ensemble(set, family.ensemble, job);
  EnsembleSettings own = family.ensemble;
  // As many in every split.
  own.n_blocks = round_up(static_cast<Index>(std::ceil(static_cast<double>(own.n_blocks) * effort)),
                          set.problem.n_splits());
  return fit_ensemble(set, own, job);
}

const FamilyFitter::Prepared& FamilyFitter::kept(Index transform, Job& job) const {
  return kept_[transform].get(
      [&] { return Prepared(X_, plan_.transforms[transform], problem_, job); });
}

void FamilyFitter::fit_one(Index family, const Prepared& prepared, double effort, FamilyFit& fit,
                           Job& job) const {
  const Family& own = plan_.families[family];
  Job part = job.part(1);
  fit = {fit_family(own, prepared.set, own.race_cost > 0 ? effort : 1, part),
         prepared.features.transform()};
}

void FamilyFitter::fit(const Rows& families, double effort, std::vector<FamilyFit>& fits,
                       Job& job) const {
  const auto transform_of = [&](Index m) { return plan_.families[m].transform; };
  std::set<Index> used;
  for (const Index m : families) used.insert(transform_of(m));
  if (!plan_.fits_in_memory(X_)) {
    for (const Index transform : used) {
      const Prepared prepared(X_, plan_.transforms[transform], problem_, job);
      for (const Index m : families) {
        if (transform_of(m) == transform) fit_one(m, prepared, effort, fits[m], job);
      }
    }
    return;
  }
  // Many small tasks are best shared out whole. A few would leave threads idle, so then the threads
  // share each one.
  const auto cost_of = [&](std::size_t n_tasks, Index least_per_thread) {
    return static_cast<Index>(n_tasks) >= least_per_thread * job.n_threads() && used.size() > 1
               ? 1e9
               : 0;
  };
  const std::vector transforms(used.begin(), used.end());
  job.for_each(std::ssize(transforms), cost_of(transforms.size(), 2),
               [&](Index i, Index) { kept(transforms[i], job); });
  Rows order = families;
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index m) { return plan_.families[m].slowness(); });
  const auto fit_kept = [&](Index m) {
    fit_one(m, kept(transform_of(m), job), effort, fits[m], job);
  };
  // Among so many rows, one search for neighbours can outlast all the other families.
  constexpr Index kRowsForLongSearches = 1500;
  auto rest = std::span(order);
  for (; X_.n_rows >= kRowsForLongSearches && !rest.empty() &&
         plan_.families[rest[0]].searches_neighbors();
       rest = rest.subspan(1)) {
    fit_kept(rest[0]);
  }
  job.for_each(std::ssize(rest), cost_of(rest.size(), 5),
               [&](Index i, Index) { fit_kept(rest[i]); });
}

}  // namespace rpensemble::detail
