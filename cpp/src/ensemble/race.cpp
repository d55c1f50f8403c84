#include "ensemble/race.hpp"

#include <algorithm>

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

/// One in so many goes on to the next sample, which has twice the rows.
constexpr Index kShareKept = 3;
/// So many candidates are held in memory at a time, or else one block's.
constexpr Index kMostEntrants = Index{1} << 22;

/// Blocks of one split, and the candidates that are still in the race in each.
struct Field {
  std::vector<Index> blocks;
  /// [block][place]
  std::vector<Winner> entrants;

  [[nodiscard]] Index n_places() const { return std::ssize(entrants) / std::ssize(blocks); }

  /// Keeps each block's leaders, the first candidate on a tie.
  void keep_leaders(Index n_kept) {
    const Index places = n_places();
    std::vector<Winner> kept;
    for (auto block = entrants.begin(); block != entrants.end(); block += places) {
      std::ranges::partial_sort(block, block + n_kept, block + places, {}, [](const Winner& own) {
        return std::pair(own.loss, own.candidate);
      });
      kept.insert(kept.end(), block, block + n_kept);
    }
    entrants = std::move(kept);
  }
};

/// Scores every entrant on a sample of at most so many of its split's rows.
void score_entrants(const Search& search, const Round& round, Index n_rows,
                    std::vector<Field>& fields, Job& job) {
  std::vector<SelectionRows> samples;
  std::vector<std::pair<Field*, Index>> batches;
  for (Field& field : fields) {
    samples.push_back(search.sample(field.blocks[0] % search.problem().n_splits(), n_rows));
    for (Index at = 0; at < std::ssize(field.entrants); at += lanes()) {
      batches.emplace_back(&field, at);
    }
  }
  std::vector<SearchScratch> scratches(job.n_threads());
  const auto score_batch = [&](Index number, Index thread) {
    const auto [field, begin] = batches[number];
    SearchScratch& scratch = scratches[thread];
    scratch.base.job = &job;
    const Index count = std::min<Index>(lanes(), std::ssize(field->entrants) - begin);
    for (Index lane = 0; lane < lanes(); ++lane) {
      const Index at = begin + std::min(lane, count - 1);
      search.draw(round, field->blocks[at / field->n_places()], field->entrants[at].candidate, lane,
                  scratch.draws);
    }
    const Scores scores = search.score(samples[field - fields.data()], {}, count, scratch);
    for (Index lane = 0; lane < count; ++lane) {
      field->entrants[begin + lane].setting = scores.settings[lane];
      field->entrants[begin + lane].loss = scores.losses[lane];
    }
  };
  job.for_each(
      std::ssize(batches),
      static_cast<double>(std::ssize(batches) * lanes()) * search.nanoseconds(samples[0].n_rows()),
      score_batch);
}

std::vector<Field> enter_all(const Search& search, Index first, Index end) {
  const Index n_splits = search.problem().n_splits();
  std::vector<Field> fields(std::min(n_splits, end - first));
  for (Index block = first; block < end; ++block) {
    Field& field = fields[(block - first) % n_splits];
    field.blocks.push_back(block);
    for (std::int32_t candidate = 0; candidate < search.block_size(); ++candidate) {
      field.entrants.push_back({.candidate = candidate});
    }
  }
  return fields;
}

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

}  // namespace

std::vector<Winner> find_winners(const Search& search, const Round& round, Index first, Index end,
                                 Job& job) {
  const std::vector<Index> sizes = stage_sizes(search.rows(0).n_rows(), search.block_size());
  const Index n_stages = std::ssize(sizes);
  if (n_stages == 1 || !search.base().worth_racing()) return search.run(round, first, end, job);

  std::vector<Winner> winners(end - first);
  const Index at_once = std::max<Index>(1, kMostEntrants / search.block_size());
  for (Index begin = first; begin < end; begin += at_once) {
    const Index n_blocks = std::min(at_once, end - begin);
    std::vector<Field> fields = enter_all(search, begin, begin + n_blocks);
    for (Index stage = 0; stage < n_stages; ++stage) {
      score_entrants(search, round, sizes[stage], fields, job);
      const Index n_kept = stage + 1 < n_stages ? ceil_div(fields[0].n_places(), kShareKept) : 1;
      for (Field& field : fields) field.keep_leaders(n_kept);
      const Index work = n_blocks * search.block_size();
      job.advance(work * (stage + 1) / n_stages - work * stage / n_stages);
    }
    for (const Field& field : fields) {
      for (Index i = 0; i < std::ssize(field.blocks); ++i) {
        winners[field.blocks[i] - first] = field.entrants[i];
      }
    }
  }
  return winners;
}

}  // namespace rpensemble::detail
