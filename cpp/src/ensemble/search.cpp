#include "ensemble/search.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

Split selection_split(const Rows& rows, const Problem& problem, const EnsembleSettings& settings,
                      Index most_rows, Key key) {
  Rows kept = problem.study.sample(rows, most_rows, derive(key, Stream::subsample));
  if (settings.error != ErrorEstimate::split) return {std::move(kept), {}};
  return problem.study.split(kept, settings.validation_fraction, derive(key, Stream::halves));
}

/// Past this, finding the span costs more than it saves, or takes too much memory. It does not
/// depend on the number of blocks, so that parts of a search agree with the whole.
Index most_spanned_rows(const EnsembleSettings& settings) {
  return std::clamp<Index>(100 * settings.block_size * settings.member.base.d, 3000, 12'000);
}

/// Candidates [begin, end) of one split, numbered through its blocks from first_block on.
struct Stretch {
  Index first_block;
  Index begin;
  Index end;
};

}  // namespace

SelectionRows::SelectionRows(const Rows& rows, const Problem& problem,
                             const EnsembleSettings& settings, Index most_rows, Key key)
    : layout_(selection_split(rows, problem, settings, most_rows, key), problem.study,
              problem.costs, Priors::of_split),
      leave_one_out_(settings.error == ErrorEstimate::leave_one_out) {
  layout_.merge_groups(settings.most_left_out_sets);
}

SortedRows SelectionRows::sorted_rows() const {
  return layout_.n_test() > 0 ? layout_.on_test_rows() : layout_.on_training_rows(leave_one_out_);
}

double SelectionRows::error_rate(float loss) const {
  const SortedRows rows = sorted_rows();
  double total = 0;
  for (Index k = 0; k < rows.n_classes; ++k) {
    total += rows.costs[k] * static_cast<double>(rows.test_starts[k + 1] - rows.test_starts[k]);
  }
  return std::min(loss / total, 1.0);
}

Search::Search(const Features& features, const Problem& problem, const EnsembleSettings& settings,
               Job& job, Candidates candidates)
    : problem_(problem),
      features_(features),
      settings_(settings),
      sampler_(find_sampler(settings.member.projection)),
      base_(make_base(settings.member.base)),
      shape_(settings.member.shape(*base_)),
      design_(features, shape_, candidates == Candidates::drawn ? most_spanned_rows(settings) : 0,
              job),
      n_blocks_(std::max(settings.n_blocks, problem.n_splits())),
      block_size_(settings.block_size) {
  if (sampler_.enumerate != nullptr) {
    const Blocks blocks = sampler_.enumerate({n_blocks_ / problem.n_splits(), block_size_},
                                             shape_.d, design_.n_features());
    n_blocks_ = blocks.count * problem.n_splits();
    block_size_ = blocks.size;
  }
  for (Index split = 0; split < problem.n_splits(); ++split) {
    rows_.push_back(sample(split, kMostRows));
  }
}

SelectionRows Search::sample(Index split, Index most_rows) const {
  return {problem_.splits[split].train, problem_, settings_,
          std::min(most_rows, settings_.most_selection_rows), derive(settings_.key, split)};
}

double Search::nanoseconds(Index n_rows) const {
  const auto products = static_cast<double>(leading_rows(shape_, *design_.space()) * shape_.d);
  return static_cast<double>(n_rows) * (products / 150 + base_->nanoseconds(n_rows)) + 50;
}

Sharing Search::sharing(Index n_candidates, Index n_rows) const {
  if (!base_->thread_safe()) return Threads::one;
  return static_cast<double>(n_candidates) * nanoseconds(n_rows);
}

void Search::draw(const Round& round, Index block, Index candidate, Index lane,
                  Draws& draws) const {
  const Key key = derive(settings_.key, Stream::blocks, round.number, block, candidate);
  draws.keys[lane] = key;
  if (shape_.support == 0) return;
  draws.features.resize(lanes() * shape_.support);
  const Index n_splits = problem_.n_splits();
  sampler_.choose({key, block / n_splits, n_blocks_ / n_splits, candidate},
                  round.distributions[block % n_splits],
                  std::span(draws.features).subspan(lane * shape_.support, shape_.support));
}

Scores Search::score(const SelectionRows& rows, const std::optional<LinearShortcut>& shortcut,
                     Index n_lanes, SearchScratch& scratch) const {
  Scores quick;
  const unsigned ill_conditioned =
      shortcut
          ? shortcut->score(scratch.design.drawer.leading(shape_, *design_.space(), scratch.draws),
                            *base_, quick, scratch.shortcut)
          : ~0U;
  if (ill_conditioned == 0) return quick;
  const float* z =
      design_.project(shape_, scratch.draws, rows.layout(), rows.n_rows(), scratch.design);
  Scores scores = base_->score({z, n_lanes}, rows.sorted_rows(), nullptr, scratch.base);
  for (Index lane = 0; lane < n_lanes; ++lane) {
    if ((ill_conditioned >> lane & 1U) == 0) scores.losses[lane] = quick.losses[lane];
  }
  return scores;
}

LossBounds Search::bound(const SelectionRows& rows, SearchScratch& scratch) const {
  const float* z =
      design_.project(shape_, scratch.draws, rows.layout(), rows.n_rows(), scratch.design);
  return base_->bound(z, rows.sorted_rows(), scratch.base);
}

std::vector<Winner> Search::run(const Round& round, Index first, Index end, Job& job) const {
  // Batches run on across the blocks of a split, so that no lane is idle whatever the block size.
  const Index n_lanes = lanes();
  const Index n_splits = problem_.n_splits();
  const Index n_candidates = (end - first) * block_size_;
  const Index step = round_up(ceil_div(n_candidates, 64 * job.n_threads()), n_lanes);
  std::vector<Stretch> tasks;
  for (Index block = first; block < std::min(end, first + n_splits); ++block) {
    const Index count = ceil_div(end - block, n_splits) * block_size_;
    for (Index begin = 0; begin < count; begin += step) {
      tasks.push_back({block, begin, std::min(count, begin + step)});
    }
  }

  std::vector<std::optional<LinearShortcut>> shortcuts(n_splits);
  for (Index split = 0; split < n_splits; ++split) {
    const SelectionRows& rows = rows_[split];
    if (LinearShortcut::pays(design_, shape_, *base_, rows.sorted_rows(), block_size_)) {
      shortcuts[split].emplace(design_, rows.layout(), rows.sorted_rows(), job);
    }
  }

  std::vector<Winner> winners(end - first);
  std::mutex mutex;
  std::vector<SearchScratch> scratches(job.n_threads());
  const auto run_task = [&](Index number, Index thread) {
    const Stretch& task = tasks[number];
    SearchScratch& scratch = scratches[thread];
    scratch.base.job = &job;
    const SelectionRows& rows = rows_[task.first_block % n_splits];
    const Index first_ordinal = task.begin / block_size_;
    std::vector<Winner> best((task.end - 1) / block_size_ - first_ordinal + 1);
    Index reported = task.begin;
    for (Index begin = task.begin; begin < task.end; begin += n_lanes) {
      // Not with every batch: the threads would contend for the counter.
      if (begin - reported >= 256) job.advance(begin - std::exchange(reported, begin));
      job.checkpoint();
      const Index count = std::min(n_lanes, task.end - begin);
      for (Index lane = 0; lane < n_lanes; ++lane) {
        const Index at = begin + std::min(lane, count - 1);
        draw(round, task.first_block + at / block_size_ * n_splits, at % block_size_, lane,
             scratch.draws);
      }
      const Scores scores = score(rows, shortcuts[task.first_block % n_splits], count, scratch);
      for (Index lane = 0; lane < count; ++lane) {
        Winner& leader = best[(begin + lane) / block_size_ - first_ordinal];
        if (scores.losses[lane] < leader.loss) {
          leader = {static_cast<std::int32_t>((begin + lane) % block_size_), scores.settings[lane],
                    scores.losses[lane]};
        }
      }
    }
    job.advance(task.end - reported);
    const std::scoped_lock lock(mutex);
    for (Index i = 0; i < std::ssize(best); ++i) {
      Winner& winner = winners[task.first_block + (first_ordinal + i) * n_splits - first];
      if (std::pair(best[i].loss, best[i].candidate) < std::pair(winner.loss, winner.candidate)) {
        winner = best[i];
      }
    }
  };
  job.for_each(std::ssize(tasks), sharing(n_candidates, rows_[0].n_rows()), run_task);
  return winners;
}

}  // namespace rpensemble::detail
