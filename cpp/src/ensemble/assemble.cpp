#include "ensemble/assemble.hpp"

#include "ensemble/refit.hpp"
#include "ensemble/rounds.hpp"

namespace rpensemble::detail {

Assembly assemble(const MatrixView& X, const std::map<Scaling, Scaler>& scalers,
                  const Problem& problem, const std::vector<ScaledFamily>& families, Job& job) {
  const Index count = std::ssize(families);
  Assembly result = {{problem.labels.counts, problem.costs, {}, std::vector<Ensemble>(count)},
                     std::vector<TrainingVotes>(count)};
  for (const auto& [family, scaling, taming] : families) {
    job.plan(family.n_blocks *
             ((family.block_size > 1 ? family.block_size * family.n_rounds : 0) + 1));
  }
  for (Index first = 0; first < count; ++first) {
    if (!result.votes[first].weights.empty()) continue;
    DesignSpec spec = {.scaling = families[first].scaling, .taming = families[first].taming};
    std::vector<Index> sharing;
    for (Index i = first; i < count; ++i) {
      if (families[i].scaling != spec.scaling || families[i].taming != spec.taming) continue;
      const Recipe& recipe = families[i].family.recipe;
      spec.serve(recipe.shape(*make_base(recipe.base)));
      sharing.push_back(i);
    }
    Design design(X, scalers.at(spec.scaling), spec, job);
    for (const Index i : sharing) {
      const Search search(problem, design, families[i].family);
      // Blocks of one have nothing to compare, and nobody asks for their errors.
      SearchRecord record;
      if (search.block_size() == 1) record.emplace_back(search.n_blocks());
      const Round round = run_rounds(search, record, job);
      FittedFamily fitted = refit(search, round, record.back(), job);
      fitted.ensemble.frame = std::ssize(result.committee.frames);
      result.committee.ensembles[i] = std::move(fitted.ensemble);
      result.votes[i] = std::move(fitted.votes);
    }
    result.committee.frames.push_back(std::move(design).take_frame());
    result.committee.frames.back().folds_remainder = true;
  }
  return result;
}

}  // namespace rpensemble::detail
