#include "stack/plan.hpp"

#include <algorithm>
#include <set>

namespace rpensemble::detail {

bool Plan::fits_in_memory(const MatrixView& X) const {
  constexpr Index kMostCells = Index{1} << 25;
  const Index p = transforms[0].scaler->n_features();
  return transforms.size() == 1 || stays_sparse(X, p) ||
         X.n_rows * p * std::ssize(transforms) <= kMostCells;
}

const FamilyFitter::Prepared& FamilyFitter::kept(Index transform, Job& job) const {
  return kept_[transform].get(
      [&] { return Prepared(X_, plan_.transforms[transform], problem_, job); });
}

void FamilyFitter::fit(const Rows& families, double effort, std::vector<FamilyFit>& fits,
                       Job& job) const {
  const auto transform_of = [&](Index m) { return plan_.families[m].transform; };
  const auto fit_one = [&](Index m, const Prepared& prepared) {
    const Family& family = plan_.families[m];
    const Draw draw = {family.draw.key, family.draw.effort * (family.cost.search > 0 ? effort : 1)};
    Job part = job.part(1);
    fits[m] = {family.learner->cross_fit(prepared.set, draw, part), prepared.features.transform()};
  };
  std::set<Index> used;
  for (const Index m : families) used.insert(transform_of(m));
  if (!plan_.fits_in_memory(X_)) {
    for (const Index transform : used) {
      const Prepared prepared(X_, plan_.transforms[transform], problem_, job);
      for (const Index m : families) {
        if (transform_of(m) == transform) fit_one(m, prepared);
      }
    }
    return;
  }
  // Many small tasks are best shared out whole. A few would leave threads idle, so then the threads
  // share each one.
  const auto sharing = [&](std::size_t n_tasks, Index least_per_thread) {
    return static_cast<Index>(n_tasks) >= least_per_thread * job.n_threads() && used.size() > 1
               ? Threads::all
               : Threads::one;
  };
  const std::vector transforms(used.begin(), used.end());
  job.for_each(std::ssize(transforms), sharing(transforms.size(), 2),
               [&](Index i, Index) { kept(transforms[i], job); });
  Rows order = families;
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index m) { return plan_.families[m].slowness(); });
  const auto fit_kept = [&](Index m) { fit_one(m, kept(transform_of(m), job)); };
  // Among so many rows, a family whose cost is quadratic can outlast all the others.
  constexpr Index kRowsForLongSearches = 1500;
  auto rest = std::span(order);
  const bool is_long = X_.n_rows >= kRowsForLongSearches;
  for (; is_long && !rest.empty() && plan_.families[rest[0]].cost.quadratic; rest = rest.subspan(1))
    fit_kept(rest[0]);
  job.for_each(std::ssize(rest), sharing(rest.size(), 5),
               [&](Index i, Index) { fit_kept(rest[i]); });
}

}  // namespace rpensemble::detail
