#include "ensemble/refit.hpp"
#include "ensemble/rounds.hpp"

namespace rpensemble::detail {

LearnerFit fit_ensemble(const TrainingSet& set, const EnsembleSettings& settings, Job& job) {
  const Search search(set.features, set.problem, settings, job);
  SearchRecord record = settings.searched;
  const Index known = record.empty() ? 0 : std::ssize(record.back());
  const Index n_searched = search.n_blocks() * (record.empty() ? settings.n_rounds : 1) - known;
  job.plan(search.n_blocks() + (settings.error ? n_searched * search.block_size() : 0));
  const Round round = run_rounds(search, set, record, job);
  return refit(search, round, std::move(record), job);
}

}  // namespace rpensemble::detail
