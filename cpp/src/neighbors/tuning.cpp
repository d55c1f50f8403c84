#include "neighbors/tuning.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

/// Past this much searching, the best size is settled on a subsample of at least kFewestHeldOut.
constexpr double kSearchNanoseconds = 2e9;
constexpr Index kFewestHeldOut = 10'000;

Rows rows_outside(const Rows& rows, Index n) {
  std::vector<bool> inside(n);
  for (const auto row : rows) inside[row] = true;
  return numbers_where(n, [&](Index row) { return !inside[row]; });
}

/// Mistakes are counted in parts of this size, so that ties can share one exactly.
constexpr Index kPartsOfMistake = 720;

/// Rows beyond a candidate's own that are there to break its ties.
constexpr Index kSpareNeighbors = 8;

/// As at prediction, the next nearest row decides a tie. If none does, the mistake is shared.
Index mistake_parts(std::span<double> votes, const std::vector<double>& costs, Index label,
                    const ClassCounts& class_counts, const Nearest& nearest, Index size) {
  const double right = votes[label] * costs[label];
  Index n_ahead = 0;
  Index n_level = 0;
  for (Index k = 0; k < std::ssize(costs); ++k) {
    n_ahead += votes[k] * costs[k] > right * (1 + kVoteTolerance) && k != label ? 1 : 0;
    n_level += votes[k] * costs[k] >= right * (1 - kVoteTolerance) && k != label ? 1 : 0;
  }
  if (n_level == 0) return 0;
  if (n_ahead > 0) return kPartsOfMistake;
  std::ranges::transform(votes, costs, votes.begin(), std::multiplies());
  normalise_votes(votes);
  if (!class_counts.break_tie(nearest, size, votes))
    return kPartsOfMistake - kPartsOfMistake / (n_level + 1);
  return first_largest(votes) == label ? 0 : kPartsOfMistake;
}

}  // namespace

double largest_size(Index n, double share, double exponent) {
  const auto even = static_cast<double>(std::min(n, kMostRowsForEvenGrid));
  return share * even * std::pow(static_cast<double>(n) / even, exponent);
}

std::vector<double> make_grid(double low, double high, Index n) {
  std::vector<double> grid(kGridSize);
  for (Index i = 0; i < kGridSize; ++i) {
    const double step = static_cast<double>(i) / (kGridSize - 1);
    grid[i] =
        n <= kMostRowsForEvenGrid ? low + (high - low) * step : low * std::pow(high / low, step);
  }
  return grid;
}

std::vector<Index> whole_grid(Index low, Index high, Index n) {
  std::vector<Index> grid;
  for (const double value :
       make_grid(static_cast<double>(low), static_cast<double>(std::max(low, high)), n)) {
    if (grid.empty() || std::llround(value) > grid.back()) grid.push_back(std::llround(value));
  }
  return grid;
}

Validation::Validation(const Neighborhood& neighborhood, const Study& study,
                       const CrossValidation& cv, Key seed, Index largest_reach)
    : neighborhood_(neighborhood), largest_reach_(largest_reach), splits_(study.folds(cv, seed)) {
  const auto affordable =
      static_cast<Index>(kSearchNanoseconds / neighborhood.index.nanoseconds(largest_reach));
  const Index most = ceil_div(std::max(kFewestHeldOut, affordable), std::ssize(splits_));
  for (Split& split : splits_) {
    split.test = study.sample(split.test, most, derive(seed, Stream::subsample));
  }
}

double Validation::growth() const {
  Index total = 0;
  for (const Split& split : splits_) total += std::ssize(split.train);
  return ratio(neighborhood_.n_rows() * std::ssize(splits_), total);
}

TuningCurve Validation::score(std::vector<double> candidates, const Reach& reach,
                              const CountVotes& count_votes, Job& job) const {
  const Index n_candidates = std::ssize(candidates);
  TuningCurve curve = {std::move(candidates), std::vector<double>(n_candidates)};
  const NeighborIndex& index = neighborhood_.index;
  const Index n_classes = neighborhood_.n_classes();
  const std::vector<double>& costs = neighborhood_.costs;
  const double nanoseconds = index.nanoseconds(largest_reach_);
  ClassCounts class_counts = neighborhood_.class_counts;

  // Whole counts, by true class, add up the same on any number of threads.
  struct Scratch {
    Searcher searcher;
    Buffer<double> votes;
    Buffer<Index> mistakes;
  };
  std::vector<Scratch> scratches(job.n_threads());
  double total_cost = 0;
  for (const Split& split : splits_) {
    curve.n_held_out += std::ssize(split.test);
    for (const auto row : split.test) total_cost += costs[neighborhood_.y[row]];
  }
  job.plan(curve.n_held_out);
  for (const Split& split : splits_) {
    const Index n_train = std::ssize(split.train);
    const Index n_test = std::ssize(split.test);
    const Rows absent = rows_outside(split.train, neighborhood_.n_rows());
    class_counts.set_voting(absent, false);
    const auto score_rows = [&](Index begin, Index end, Index thread) {
      Scratch& scratch = scratches[thread];
      double* votes = room(scratch.votes, n_candidates * n_classes);
      Index* mistakes = room(scratch.mistakes, n_candidates * n_classes);
      const std::int32_t* rows = split.test.data();
      scratch.searcher.search(
          index, index.queries(split.test), begin, end, class_counts.voters(),
          [&](Index i) { return reach(rows[i], n_train) + kSpareNeighbors; },
          [&](Index i, const Nearest& nearest) {
            std::array<Index, kGridSize> sizes = {};
            count_votes(class_counts, nearest, rows[i], n_train, votes, sizes.data());
            const int truth = neighborhood_.y[rows[i]];
            for (Index c = 0; c < n_candidates; ++c) {
              mistakes[c * n_classes + truth] +=
                  mistake_parts(std::span(votes + c * n_classes, n_classes), costs, truth,
                                class_counts, nearest, sizes[c]);
            }
          },
          job);
      job.advance(end - begin);
    };
    job.for_ranges(n_test, index.queries_per_task(n_test, largest_reach_, job),
                   nanoseconds * static_cast<double>(n_test), score_rows);
    class_counts.set_voting(absent, true);
  }

  for (Index i = 0; i < n_candidates * n_classes; ++i) {
    Index count = 0;
    for (const Scratch& scratch : scratches) {
      count += scratch.mistakes.empty() ? 0 : scratch.mistakes[i];
    }
    curve.errors[i / n_classes] += static_cast<double>(count) * costs[i % n_classes];
  }
  for (double& error : curve.errors) error /= total_cost * kPartsOfMistake;
  return curve;
}

double best_candidate(const TuningCurve& curve) {
  return curve.candidates[std::ranges::min_element(curve.errors) - curve.errors.begin()];
}

}  // namespace rpensemble::detail
