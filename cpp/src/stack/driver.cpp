#include "stack/driver.hpp"

#include <algorithm>
#include <numeric>

namespace rpensemble::detail {
namespace {

/// Cells of transformed rows that are held at once, unless one transform has more.
constexpr Index kMostCellsAtOnce = Index{1} << 25;
constexpr double kTrialEffort = 0.25;
constexpr double kMostEffort = 3;
/// A family is hopeless if it would count for less than this share of what the best one does.
constexpr double kHopeless = 0.02;
/// One with less than this share of the weight is not worth its predictions.
constexpr double kLeastShare = 0.01;

/// The families of some transforms, whose features are held together.
class Wave {
 public:
  Wave(const MatrixView& X, const Problem& problem, const Plan& plan, Index first, Index end,
       Job& job)
      : problem_(problem), plan_(plan), first_(first), features_(end - first), sets_(end - first) {
    for (Index m = 0; m < std::ssize(plan.families); ++m) {
      if (first <= plan.families[m].transform && plan.families[m].transform < end)
        families_.push_back(m);
    }
    job.for_each(end - first, parallel_cost(job), [&](Index i, Index) {
      features_[i] = std::make_unique<Features>(X, plan.transforms[first + i], job);
      sets_[i] = std::make_unique<TrainingSet>(*features_[i], problem);
    });
  }

  void run(std::vector<FamilyFit>& fits, Job& job) const {
    fit(families_, kTrialEffort, fits, job);
    std::vector<Index> racing = families_;
    std::erase_if(racing, [&](Index m) { return plan_.families[m].race_cost == 0; });
    if (racing.empty()) return;
    const double budget = cost_of(racing);
    const std::vector<bool> hopeless = find_hopeless(fits, job);
    job.advance(std::erase_if(racing, [&](Index m) { return hopeless[m]; }));
    if (!racing.empty()) fit(racing, std::min(budget / cost_of(racing), kMostEffort), fits, job);
  }

 private:
  /// Small data are best shared out a family at a time, and others within each family.
  [[nodiscard]] double parallel_cost(const Job& job) const {
    const bool by_family = std::ssize(features_) > 2 && !job.execution().remote_search &&
                           2 * job.n_threads() <= std::ssize(families_);
    return by_family ? 1e9 : 0;
  }

  [[nodiscard]] double cost_of(const std::vector<Index>& families) const {
    double sum = 0;
    for (const Index m : families) sum += plan_.families[m].race_cost;
    return sum;
  }

  void fit(std::vector<Index> families, double effort, std::vector<FamilyFit>& fits,
           Job& job) const {
    std::ranges::stable_sort(families, std::greater(),
                             [&](Index m) { return plan_.families[m].race_cost; });
    // A few families would leave threads idle.
    const bool enough = std::ssize(families) > 4 * job.n_threads();
    job.for_each(std::ssize(families), enough ? parallel_cost(job) : 0, [&](Index i, Index) {
      const Family& family = plan_.families[families[i]];
      const TrainingSet& set = *sets_[family.transform - first_];
      Job part = job.part(1);
      fits[families[i]] = {family.learner(set, family.race_cost > 0 ? effort : 1, part),
                           set.features.transform()};
    });
  }

  /// Among the families that have been fitted so far. They stay in the stack with what they have
  /// shown, so the estimate of the error still pays for passing them over.
  std::vector<bool> find_hopeless(const std::vector<FamilyFit>& fits, Job& job) const {
    std::vector<const LearnerFit*> fitted;
    for (const FamilyFit& own : fits) {
      if (own.scorer) fitted.push_back(&own);
    }
    const Calibrator calibrator(problem_, fitted, Combination::weighted, job);
    const std::vector<double> shares = calibrator.plausibilities(calibrator.fit_alone(job));
    const double best = std::ranges::max(shares);
    std::vector<bool> hopeless(fits.size());
    for (Index m = 0, i = 0; m < std::ssize(fits); ++m) {
      if (fits[m].scorer) hopeless[m] = shares[i++] < kHopeless * best;
    }
    return hopeless;
  }

  const Problem& problem_;
  const Plan& plan_;
  Index first_;
  std::vector<Index> families_;
  std::vector<std::unique_ptr<Features>> features_;
  std::vector<std::unique_ptr<TrainingSet>> sets_;
};

}  // namespace

std::vector<FamilyFit> fit_families(const MatrixView& X, const Problem& problem, const Plan& plan,
                                    Job& job) {
  for (const Family& family : plan.families) job.plan(family.race_cost > 0 ? 2 : 1);
  const Index count = std::ssize(plan.transforms);
  const Index p = plan.transforms[0].scaler->n_features();
  const Index step =
      stays_sparse(X, p) ? count : std::max<Index>(kMostCellsAtOnce / (X.n_rows * p), 1);
  std::vector<FamilyFit> fits(plan.families.size());
  for (Index first = 0; first < count; first += step) {
    Wave(X, problem, plan, first, std::min(count, first + step), job).run(fits, job);
  }
  return fits;
}

Calibrator make_calibrator(const Problem& problem, const std::vector<FamilyFit>& fits,
                           Combination combination, Job& job) {
  std::vector<const LearnerFit*> all;
  all.reserve(fits.size());
  for (const FamilyFit& fit : fits) all.push_back(&fit);
  return {problem, std::move(all), combination, job};
}

StackFit build_stack(const Calibrator& calibrator, const std::vector<FamilyFit>& fits,
                     const DistinctRows& rows, const std::vector<double>& costs,
                     std::optional<Index> chosen, Job& job) {
  const Calibration whole = calibrator.fit(calibrator.covered(), nullptr, job);
  Coefficients kept = chosen ? calibrator.only(whole, *chosen) : whole.together;
  Estimate estimate = estimate_error(calibrator, whole, rows, costs, job);

  StackFit result = {
      {.offsets = kept.offsets, .costs = costs, .cross_fit = std::move(estimate.cross_fit)},
      kept.weights,
      estimate.family_errors};
  // Where nothing has any weight, the most plausible family is kept to say so.
  const bool weightless = std::ranges::max(kept.weights) == 0;
  if (weightless) result.shares[first_largest(calibrator.plausibilities(whole.alone))] = 1;
  normalise_votes(result.shares);
  double share_kept = 0;
  for (double& share : result.shares) share_kept += share = share < kLeastShare ? 0 : share;
  for (Index m = 0; m < std::ssize(fits); ++m) {
    if (result.shares[m] == 0) continue;
    result.shares[m] /= share_kept;
    result.stack.families.push_back(
        {fits[m].transform, fits[m].scorer, calibrator.links()[m], kept.weights[m] / share_kept});
  }
  return result;
}

void keep_reference(Stack& stack, const MatrixView& X, const Problem& problem,
                    const DistinctRows& rows, bool ordered, Job& job) {
  const Labels labels(problem.labels, problem.reference);
  Reference reference = {.rows = OwnedMatrix::compact(X, problem.reference, job),
                         .y = labels.y,
                         .groups = labels.groups,
                         .class_counts = problem.labels.counts,
                         .ordered = ordered};
  if (stack.cross_fit) {
    const Index n_classes = problem.n_classes();
    for (const Index row : problem.reference) {
      std::copy_n(&stack.cross_fit->proba[rows.first_copy(row) * n_classes], n_classes,
                  std::back_inserter(reference.proba));
    }
  }
  stack.reference = std::make_shared<Reference>(std::move(reference));
}

void choose_reference(Problem& problem, Index most, Key seed) {
  problem.reference = subsample(numbers_below(problem.n_rows()), most, problem.labels,
                                derive(seed, Stream::reference));
}

}  // namespace rpensemble::detail
