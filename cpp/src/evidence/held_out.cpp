#include "evidence/held_out.hpp"

#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

/// Puts the predictions of some rows among those of all.
void place(const Predictions& found, const Rows& rows, Index width, Predictions& all) {
  require(std::ssize(found.proba) == std::ssize(rows) * width &&
              (found.labels.empty() || found.labels.size() == rows.size()) &&
              all_below(found.labels, width),
          "A fit gave ", found.proba.size(), " probabilities and ", found.labels.size(),
          " labels for ", rows.size(), " rows. Give each row one for each of the ", width,
          " classes.");
  require(all_finite(found.proba),
          "A fit gave probabilities that are not finite. Check that the model suits these data.");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span proba(&found.proba[i * width], width);
    std::ranges::copy(proba, &all.proba[rows[i] * width]);
    all.labels[rows[i]] =
        found.labels.empty() ? static_cast<int>(first_largest(proba)) : found.labels[i];
  }
}

}  // namespace

Partition::Partition(Study rows, Index n_folds, Key seed) : study(std::move(rows)) {
  const Index most = (study.table() > 0).colwise().count().maxCoeff();
  splits = study.folds({std::clamp<Index>(most, 2, n_folds), {}}, seed);
}

Fold describe(const Study& study, const Split& split, bool is_permuted) {
  const Study trained = study.subset(split.train);
  Fold fold = {split, trained.levels().of_row, trained.groups(), is_permuted};
  for (Rows* side : {&fold.train, &fold.test}) {
    for (auto& row : *side) row = static_cast<std::int32_t>(study.given_row(row));
  }
  return fold;
}

std::vector<Predictions> predict_held_out(const Procedure& procedure,
                                          std::span<const Partition> partitions, bool is_permuted,
                                          Job& job) {
  const Index n = partitions[0].study.n_rows();
  const Index width = partitions[0].study.outcome().n_outputs();
  std::vector<Predictions> result(partitions.size(),
                                  {std::vector<double>(n * width), std::vector<int>(n)});
  std::vector<std::pair<std::size_t, const Split*>> tasks;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    for (const Split& split : partitions[i].splits) tasks.emplace_back(i, &split);
  }
  const auto fit_some = [&](Index begin, Index end, Index) {
    std::vector<Fold> folds;
    for (const auto& [i, split] : std::span(&tasks[begin], end - begin))
      folds.push_back(describe(partitions[i].study, *split, is_permuted));
    const std::vector<Predictions> found = procedure.fit_and_predict(folds);
    require_length("What fit_and_predict returns", std::ssize(found), end - begin, "folds");
    for (Index at = begin; at < end; ++at)
      place(found[at - begin], tasks[at].second->test, width, result[tasks[at].first]);
    job.advance(end - begin);
  };
  job.for_ranges(std::ssize(tasks), procedure.n_at_once, Threads::one, fit_some);
  return result;
}

}  // namespace rpensemble::detail
