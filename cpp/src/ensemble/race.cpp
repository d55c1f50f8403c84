// Successive halving (Jamieson and Talwalkar, 2016) for a base whose cost grows faster than its
// rows: a block's candidates are compared on a sample, and only the leaders go on to a larger one.
// Where the base can bound a loss cheaply, only the candidates that may still win are scored
// exactly on all the rows.
#include <algorithm>
#include <numeric>
#include <utility>

#include "ensemble/projection/lane_buffer.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {
namespace {

/// One in so many goes on to the next sample, which has twice the rows.
constexpr Index kShareKept = 3;
/// So many candidates are held in memory at a time, or else one block's.
constexpr Index kMostEntrants = Index{1} << 18;
/// Bounds are tried on about so many candidates, and dropped if they leave many in doubt, as they
/// do where distances tie.
constexpr Index kTrialEntrants = 128;
constexpr double kMostInDoubt = 0.4;
/// The winner of a block is scored exactly in any case.
constexpr Index kFewestToBound = 8;

/// Its loss is known to lie from least_loss to loss.
struct Entrant : Winner {
  Index block = 0;
  float least_loss = 0;

  /// The first candidate wins a tie.
  std::pair<float, Index> at_best() const { return {least_loss, candidate}; }
  std::pair<float, Index> at_worst() const { return {loss, candidate}; }
};

/// The rows of each stage. The last has all.
std::vector<Index> stage_sizes(Index n_rows, Index block_size) {
  // On fewer rows an error rate is too noisy to drop two candidates in three.
  constexpr Index kSmallestSample = 2000;
  std::vector<Index> sizes;
  // A sample of over 4/5 of the rows costs more than the candidates that it drops.
  for (Index size = std::max(kSmallestSample, n_rows / 8), left = block_size;
       5 * size < 4 * n_rows && left > 1; size *= 2, left = ceil_div(left, kShareKept)) {
    sizes.push_back(size);
  }
  sizes.push_back(kMostRows);
  return sizes;
}

class Race {
 public:
  Race(const Search& search, const Round& round, Job& job)
      : search_(search),
        round_(round),
        job_(job),
        sizes_(stage_sizes(search.rows(0).n_rows(), search.block_size())),
        scratches_(job.n_threads()) {}

  bool saves_time() const {
    if (!search_.base().searches_neighbors()) return false;
    const Index size = search_.block_size();
    return sizes_.size() > 1 ||
           (bounds_settle_ && kFewestToBound <= size && size <= kMostEntrants &&
            search_.base().can_bound(search_.rows(0).sorted_rows()));
  }

  /// Appends the winners of blocks [first, end).
  void run(Index first, Index end, std::vector<Winner>& winners) {
    entrants_.clear();
    n_places_ = search_.block_size();
    for (Index start = first; start < std::min(end, first + n_splits_); ++start) {
      for (Index block = start; block < end; block += n_splits_) {
        for (std::int32_t i = 0; i < n_places_; ++i) entrants_.push_back({{.candidate = i}, block});
      }
    }
    const Index work = std::ssize(entrants_);
    const Index n_stages = std::ssize(sizes_);
    for (Index stage = 0; stage < n_stages; ++stage) {
      run_stage(sizes_[stage], work * (stage + 1) / n_stages - work * stage / n_stages);
    }
    std::ranges::sort(entrants_, {}, &Entrant::block);
    append(winners, entrants_);
  }

 private:
  using Batch = std::span<Entrant* const>;

  const SelectionRows& stage_rows(Index split) const {
    return samples_.empty() ? search_.rows(split) : samples_[split];
  }

  void run_stage(Index n_rows, Index work) {
    const bool last = n_rows == sizes_.back();
    bool bounded = !last || (bounds_settle_ && n_places_ >= kFewestToBound);
    samples_.clear();
    for (Index split = 0; split < n_splits_; ++split) {
      if (!last) samples_.push_back(search_.sample(split, n_rows));
      bounded = bounded && search_.base().can_bound(stage_rows(split).sorted_rows());
    }
    std::vector<Entrant*> unsettled = collect(entrants_, [](Entrant& entrant) { return &entrant; });
    if (bounded) {
      in_batches(unsettled, std::exchange(work, 0), &Race::bound);
      unsettled = last ? possible_winners() : estimate_from_bounds();
    }
    in_batches(unsettled, work, &Race::score);
    keep_leaders(last ? 1 : ceil_div(n_places_, kShareKept));
  }

  std::vector<Entrant*> possible_winners() {
    std::vector<Entrant*> possible;
    for (auto first = entrants_.begin(); first != entrants_.end(); first += n_places_) {
      const std::span block(first, first + n_places_);
      const auto to_beat = std::ranges::min(block, {}, &Entrant::at_worst).at_worst();
      for (Entrant& entrant : block) {
        if (entrant.at_best() <= to_beat) possible.push_back(&entrant);
      }
    }
    bounds_settle_ =
        static_cast<double>(possible.size()) < kMostInDoubt * static_cast<double>(entrants_.size());
    return possible;
  }

  /// The middle of narrow bounds errs far less than the sample does. Returns the other entrants.
  std::vector<Entrant*> estimate_from_bounds() {
    const auto widest = static_cast<float>(stage_rows(0).n_rows()) / 20;
    std::vector<Entrant*> wide;
    for (Entrant& entrant : entrants_) {
      if (entrant.loss - entrant.least_loss > widest) wide.push_back(&entrant);
      entrant.loss = std::midpoint(entrant.least_loss, entrant.loss);
    }
    return wide;
  }

  void keep_leaders(Index n_kept) {
    std::vector<Entrant> kept;
    for (auto block = entrants_.begin(); block != entrants_.end(); block += n_places_) {
      std::ranges::partial_sort(block, block + n_kept, block + n_places_, {}, &Entrant::at_worst);
      kept.insert(kept.end(), block, block + n_kept);
    }
    entrants_ = std::move(kept);
    n_places_ = n_kept;
  }

  /// Draws the entrants into lanes, a split at a time, and hands each batch to `use`.
  void in_batches(const std::vector<Entrant*>& entrants, Index work,
                  void (Race::*use)(Batch, const SelectionRows&, SearchScratch&) const) {
    const auto split_of = [&](const Entrant* entrant) { return entrant->block % n_splits_; };
    std::vector<Batch> batches;
    for (auto begin = entrants.begin(); begin != entrants.end();
         begin += std::ssize(batches.back())) {
      const auto most = begin + std::min<Index>(lanes(), entrants.end() - begin);
      const auto alike = [&](const Entrant* next) { return split_of(next) == split_of(*begin); };
      batches.emplace_back(begin, std::partition_point(begin, most, alike));
    }
    const Index n_batches = std::ssize(batches);
    const auto run_batch = [&](Index number, Index thread) {
      const Batch batch = batches[number];
      SearchScratch& scratch = scratches_[thread];
      scratch.base.job = &job_;
      for (Index lane = 0; lane < lanes(); ++lane) {
        const Entrant& entrant = *batch[std::min<Index>(lane, std::ssize(batch) - 1)];
        search_.draw(round_, entrant.block, entrant.candidate, lane, scratch.draws);
      }
      (this->*use)(batch, stage_rows(split_of(batch[0])), scratch);
      job_.advance(work * (number + 1) / n_batches - work * number / n_batches);
    };
    const Sharing sharing = search_.sharing(n_batches * lanes(), stage_rows(0).n_rows());
    job_.for_each(n_batches, sharing, run_batch);
  }

  void bound(Batch batch, const SelectionRows& rows, SearchScratch& scratch) const {
    const LossBounds bounds = search_.bound(rows, scratch);
    for (Index lane = 0; lane < std::ssize(batch); ++lane) {
      batch[lane]->least_loss = bounds.lower[lane];
      batch[lane]->loss = bounds.upper[lane];
    }
  }

  void score(Batch batch, const SelectionRows& rows, SearchScratch& scratch) const {
    const Scores scores = search_.score(rows, {}, std::ssize(batch), scratch);
    for (Index lane = 0; lane < std::ssize(batch); ++lane) {
      batch[lane]->setting = scores.settings[lane];
      batch[lane]->least_loss = batch[lane]->loss = scores.losses[lane];
    }
  }

  const Search& search_;
  const Round& round_;
  Job& job_;
  Index n_splits_ = search_.problem().n_splits();
  std::vector<Index> sizes_;
  std::vector<SearchScratch> scratches_;
  bool bounds_settle_ = true;
  /// The rows of each split in this stage. Empty in the last, which has the search's.
  std::vector<SelectionRows> samples_;
  /// [split][block][place]
  std::vector<Entrant> entrants_;
  Index n_places_ = 0;
};

}  // namespace

std::vector<Winner> find_winners(const Search& search, const Round& round, Index first, Index end,
                                 Job& job) {
  Race race(search, round, job);
  std::vector<Winner> winners;
  for (Index most = kTrialEntrants; first < end && race.saves_time(); most = kMostEntrants) {
    const Index next = std::min(end, first + ceil_div(most, search.block_size()));
    race.run(std::exchange(first, next), next, winners);
  }
  if (first < end) append(winners, search.run(round, first, end, job));
  return winners;
}

}  // namespace rpensemble::detail
