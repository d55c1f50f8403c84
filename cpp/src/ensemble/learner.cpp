// Both learners replace the loop over the splits: each block belongs to one split, and its winner
// is projected once for that split and for all the rows.
#include "ensemble/learner.hpp"

#include "ensemble/member_batch.hpp"
#include "ensemble/refit.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {
namespace {

LearnerFit fit_ensemble(const TrainingSet& set, const EnsembleSettings& settings, Job& job) {
  const Search search(set.features, set.problem, settings, job);
  SearchRecord record = settings.searched;
  const Index known = record.empty() ? 0 : std::ssize(record.back());
  const Index n_searched = search.n_blocks() * (record.empty() ? settings.n_rounds : 1) - known;
  job.plan(search.n_blocks() + (settings.error ? n_searched * search.block_size() : 0));
  const Round round = run_rounds(search, set, record, job);
  return refit(search, round, std::move(record), job);
}

/// As many in every split.
Index count_blocks(Index usual, double effort, const Problem& problem) {
  return round_up(static_cast<Index>(std::ceil(static_cast<double>(usual) * effort)),
                  problem.n_splits());
}

class GivenEnsemble : public Learner {
 public:
  explicit GivenEnsemble(EnsembleSettings settings) : settings_(std::move(settings)) {}

  bool thread_safe() const override { return !settings_.member.base.custom; }
  LearnerFit cross_fit(const TrainingSet& set, Draw draw, Job& job) const override {
    EnsembleSettings settings = settings_;
    if (draw.effort != 1)
      settings.n_blocks = count_blocks(settings.n_blocks, draw.effort, set.problem);
    return fit_ensemble(set, settings, job);
  }

 private:
  EnsembleSettings settings_;
};

/// It sizes itself for the rows. The bounds keep its cost in step with a forest's as those grow.
class SizedEnsemble : public Learner {
 public:
  explicit SizedEnsemble(Settings& given)
      : settings_{.member = {.base = {.name = given.take<std::string>("base", "lda"),
                                      .n_neighbors = {given.take<Index>("n_neighbors", 1)},
                                      .shrinkage = given.take("shrinkage", 0.0),
                                      .squared_error = true},
                             .projection = given.take<std::string>("projection", "axis"),
                             .output = given.take("log_odds", false) ? Output::log_odds
                                                                     : Output::probability},
                  .n_blocks = given.take<Index>("n_blocks", 160),
                  .block_size = given.take<Index>("block_size", 1),
                  .n_rounds = given.take<Index>("n_rounds", 1),
                  .screening_power = given.take("screening_power", 0.0)},
        n_components_(given.take("n_components", 0.0)),
        components_per_row_(given.take("components_per_row", 0.0)),
        fewest_rows_(given.take<Index>("fewest_rows", 0)),
        base_(make_base(settings_.member.base)),
        dense_(find_sampler(settings_.member.projection).shape(1, 1).support == 0) {
    if (settings_.block_size > 1) settings_.error = ErrorEstimate::leave_one_out;
    if (settings_.screening_power > 0)
      settings_.screening = base_->linear() ? Screening::means : Screening::means_and_variances;
    settings_.most_selection_rows = base_->searches_neighbors() ? 300 : 500;
    if (!base_->searches_neighbors()) settings_.most_left_out_sets = 4;
  }

  bool supports(const Task& task) const override {
    // With more features, the exact learners see all that dense projections would.
    constexpr Index kMostForDense = 400;
    return task.problem.n_rows() >= fewest_rows_ &&
           (!dense_ || (!task.sparse && task.n_features <= kMostForDense));
  }

  Cost cost(const Task& task) const override {
    const auto d = static_cast<double>(dimension(task.problem, task.n_features));
    const double of_candidate = base_->searches_neighbors() ? 40 + 2 * d : 3 + d * (d + 6) / 5;
    const Index n_candidates =
        settings_.error ? settings_.n_blocks * settings_.block_size * settings_.n_rounds : 0;
    return {static_cast<double>(n_candidates) * of_candidate, base_->searches_neighbors()};
  }

  LearnerFit cross_fit(const TrainingSet& set, Draw draw, Job& job) const override {
    constexpr double kRowsForAllBlocks = 20'000;
    const Problem& problem = set.problem;
    EnsembleSettings settings = settings_;
    BaseSpec& base = settings.member.base;
    base.d = settings.member.n_active = dimension(problem, set.features.n_features());
    base.n_classes = problem.n_outputs();
    base.least_degrees = smooth_least_degrees(base.d, base.shrinkage);
    const double share = std::min(1.0, kRowsForAllBlocks / static_cast<double>(problem.n_rows()));
    settings.n_blocks = count_blocks(settings.n_blocks, draw.effort * share, problem);
    if (dense_) settings.held_out_stretch = stretch_for_scaling(problem.n_rows());
    settings.key = draw.key;
    return fit_ensemble(set, settings, job);
  }

 private:
  Index dimension(const Problem& problem, Index n_features) const {
    const Index n = problem.n_rows();
    // An unselected ensemble of large LDAs acts like a ridge penalty with d degrees of freedom.
    const double wanted =
        n_components_ + components_per_row_ * static_cast<double>(n - problem.n_outputs());
    // Members have to differ, and a fold's covariance has to stay regular.
    const double d = std::min(
        {wanted,
         0.85 * static_cast<double>(fewest_training_rows(problem.splits) - problem.n_outputs()),
         0.75 * static_cast<double>(n_features) + 0.5});
    // A kNN member keeps its projected rows, and a search tree over them.
    const Index most_values = base_->searches_neighbors() ? 400'000 : 800'000;
    return std::clamp<Index>(static_cast<Index>(d), 1,
                             std::clamp<Index>(most_values / n, 3, base_->linear() ? 128 : 24));
  }

  EnsembleSettings settings_;
  double n_components_;
  double components_per_row_;
  Index fewest_rows_;
  std::unique_ptr<Base> base_;
  bool dense_;
};

}  // namespace

SharedLearner ensemble_with(EnsembleSettings settings) {
  return std::make_shared<GivenEnsemble>(std::move(settings));
}

double bytes_to_fit(const EnsembleSettings& settings, Index n_rows) {
  const auto base = make_base(settings.member.base);
  const Index floats = base->n_parameters(n_rows) + base->n_inputs() * (kProbes + base->spec().d) +
                       settings.member.shape(*base).support;
  // The search holds a lane's worth of members in double precision.
  return 4 * static_cast<double>(floats) *
         static_cast<double>(settings.n_blocks + 2 * kernels::kMaxLanes);
}

SharedLearner make_projection_ensemble(Settings& settings) {
  return std::make_shared<SizedEnsemble>(settings);
}

SharedScorer read_projection_ensemble(const Record& record, const ScorerShape& shape) {
  return std::make_shared<Ensemble>(read_ensemble_parts(record, shape));
}

}  // namespace rpensemble::detail
