#include "evidence/held_out.hpp"

#include <map>

#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

/// Puts the predictions of some rows among those of all.
void place(const Predictions& found, const Rows& rows, Index width, Predictions& all) {
  require(std::ssize(found.proba) == std::ssize(rows) * width &&
              (found.labels.empty() || found.labels.size() == rows.size()),
          "A fit gave ", found.proba.size(), " probabilities and ", found.labels.size(),
          " labels for ", rows.size(), " rows. Give each row one for each of the ", width,
          " classes.");
  require(all_below(found.labels, width), "A fit gave a label outside 0 to ", width - 1,
          ". Number the classes as y does.");
  const auto table = RowMatrix::Map(found.proba.data(), std::ssize(rows), width).array();
  require((table >= -1e-9).all() && ((table.rowwise().sum() - 1).abs() < 1e-3).all(),
          "A fit gave probabilities that are negative or not finite, or do not sum to 1. Check ",
          "that the model suits these data.");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span proba(&found.proba[i * width], width);
    std::ranges::copy(proba, &all.proba[rows[i] * width]);
    all.labels[rows[i]] =
        found.labels.empty() ? static_cast<int>(first_largest(proba)) : found.labels[i];
  }
}

/// A model that trained on more of a level favours it in all its predictions, and a site may raise
/// them all. So only folds that trained on the same shares are pooled, and sites never are.
Rows pool_folds(const Partition& partition) {
  const Study& study = partition.study;
  std::map<std::vector<double>, std::int32_t> numbers;
  Rows pools(study.n_rows());
  for (const Split& split : partition.splits) {
    auto shares = collect(study.levels().of_rows(split.train).sizes,
                          [&](Index size) { return ratio(size, split.train.size()); });
    if (study.has_sites()) shares.push_back(split.test[0]);
    as_array(pools)(split.test) = numbers.try_emplace(shares, numbers.size()).first->second;
  }
  return pools;
}

}  // namespace

void Pace::adjust() {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> seconds = now - std::exchange(start_, now);
  size_ = std::clamp(static_cast<Index>(ratio(size_, seconds.count() + 1e-3)), least_, most_);
}

Partition::Partition(Study rows, Index n_folds, Key seed) : study(std::move(rows)) {
  Index most = (study.table() > 0).colwise().count().maxCoeff();
  // The AUC needs two subjects in a fold.
  if (!study.has_sites()) most = std::min(most, study.n_groups() / 2);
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

std::vector<HeldOutPredictions> predict_held_out(const Procedure& procedure,
                                                 std::span<const Partition> partitions,
                                                 bool is_permuted, Job& job) {
  const Index n = partitions[0].study.n_rows();
  const Index width = partitions[0].study.outcome().n_outputs();
  auto result = collect(partitions, [&](const Partition& partition) {
    return HeldOutPredictions{{std::vector<double>(n * width), std::vector<int>(n)},
                              pool_folds(partition)};
  });
  std::vector<std::pair<std::size_t, const Split*>> tasks;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    for (const Split& split : partitions[i].splits) tasks.emplace_back(i, &split);
  }
  Pace pace(ceil_div(procedure.n_at_once, 10), procedure.n_at_once);
  for (Index begin = 0, end = 0; begin < std::ssize(tasks); begin = end, pace.adjust()) {
    end = std::min<Index>(begin + pace.size(), std::ssize(tasks));
    std::vector<Fold> folds;
    for (const auto& [i, split] : std::span(&tasks[begin], end - begin))
      folds.push_back(describe(partitions[i].study, *split, is_permuted));
    const std::vector<Predictions> found = procedure.fit_and_predict(folds);
    require_length("What fit_and_predict returns", std::ssize(found), end - begin, "folds");
    for (Index at = begin; at < end; ++at)
      place(found[at - begin], tasks[at].second->test, width, result[tasks[at].first]);
    job.advance(end - begin);
    job.checkpoint();
  }
  return result;
}

}  // namespace rpensemble::detail
