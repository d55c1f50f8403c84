// Fitting a RandomProjectionClassifier: a stack of one family, or of the best of a list.
#include <algorithm>

#include "ensemble/learner.hpp"
#include "format/archive.hpp"
#include "format/checksum.hpp"
#include "inference/audit.hpp"
#include "inference/labelings.hpp"
#include "models/monte_carlo.hpp"
#include "models/random_projection_model.hpp"
#include "models/random_projection_options.hpp"
#include "models/threshold.hpp"
#include "stack/driver.hpp"

namespace rpensemble {
namespace detail {
namespace {

/// Left to the fit, blocks are added until they cost less error than this, or reach the most.
constexpr double kNegligibleError = 0.001;
constexpr Index kMostAutomaticBlocks = 5000;
/// Typicality needs a sample of the rows; explanations, which are all that a fit without folds can
/// give, need only a few.
constexpr Index kReferenceRows = 200;
constexpr Index kBackgroundRows = 16;

class RandomProjectionFit {
 public:
  RandomProjectionFit(const TrainingData& data, const RandomProjectionOptions& options,
                      const RandomProjectionModel* earlier, const Execution& execution)
      : options_(options),
        job_(execution),
        rows_(data.X, study_of_classes(data, false, job_), job_),
        costs_(class_costs(rows_.study, options.class_weight)),
        model_(std::make_shared<RandomProjectionModel>(Description(data, rows_.study))),
        enumerates_(find_sampler(options.projection).enumerate != nullptr) {
    check_options(options, rows_.study, data.X.n_columns);
    model_->seed = earlier != nullptr ? earlier->seed : options.seed;
    const std::vector<ColumnSummary> summaries = summarise_columns(rows_.X, options.scaling, job_);
    scale(summaries);
    list_trials();
    if (options.threshold == Threshold::cross_fit || settings_.size() > 1) make_folds();
    model_->search_checksum = search_checksum(summaries);
    if (earlier != nullptr) resume(*earlier);
  }

  RandomProjectionClassifier run() {
    const bool cross_fits = options_.threshold == Threshold::cross_fit;
    // A list is always chosen from by held-out votes, since the bases' own errors do not compare.
    if (folds_ && (cross_fits || !chosen_)) fit_with_folds();
    if (!cross_fits) fit_without_folds();
    model_->chosen = chosen_.value_or(0);
    return RandomProjectionClassifier(Classifier(model_));
  }

  std::vector<double> score(const Labelings& labelings) {
    // A few dozen blocks already show whether there is a signal.
    constexpr double kFewestBlocks = 40;
    if (!folds_) make_folds();
    Plan plan = plan_trials(folds_.value(), numbers_below(std::ssize(settings_)));
    const double effort =
        std::clamp(kFewestBlocks / static_cast<double>(settings_[0].n_blocks), kPilotEffort, 1.0);
    for (Family& family : plan.families) family.draw.effort = effort;
    return score_labelings(rows_.X,
                           labelled_problems(rows_.study, labelings, options_.cv, 0, options_.seed),
                           plan, job_);
  }

 private:
  void scale(const std::vector<ColumnSummary>& summaries) {
    scaler_ = std::make_shared<Scaler>(summaries, options_.scaling, rows_.X.n_rows);
    require_features(scaler_->n_features(), rows_.X);
    for (const ColumnSummary& summary : summaries) {
      const auto [center, scale] = Scaler::units_of(summary, options_.scaling);
      model_->center.push_back(center);
      model_->scale.push_back(scale);
    }
  }

  void list_trials() {
    const Index p = scaler_->n_features();
    for (Index i = 0; i < std::ssize(options_.base); ++i) {
      for (const Index d : dimensions(options_, rows_.study, p)) {
        settings_.push_back(
            make_settings(options_, options_.base[i], d, rows_.study, p, model_->seed));
        model_->trials.push_back({i, options_.base[i].name, d, {}});
      }
    }
    model_->searches.resize(settings_.size());
  }

  void make_folds() {
    // Each split lists every projection anew, or learns from its own winners, so those want few.
    const Index repeats = enumerates_ || options_.n_rounds > 1 ? 1 : 2;
    folds_.emplace(rows_.study,
                   rows_.study.cross_fitting_splits(options_.cv, repeats, model_->seed));
    folds_->costs = costs_;
  }

  std::uint32_t search_checksum(const std::vector<ColumnSummary>& summaries) const {
    return crc32(write_bytes([&](Writer& out) {
      Key digest = 0;
      for (const ColumnSummary& column : summaries) {
        digest = derive(digest,
                        std::bit_cast<Key>(column.mean + column.deviation * column.fingerprint[0]));
      }
      out(digest, options_.scaling, rows_.study.levels().of_row, rows_.study.groups(), costs_,
          options_.projection, options_.threshold == Threshold::cross_fit);
      for (const Split& split : folds_ ? std::span(folds_->splits) : std::span<const Split>())
        out(split.train, split.test);
      for (const EnsembleSettings& trial : settings_) {
        const BaseSpec& base = trial.member.base;
        out(base.name, base.d, base.n_neighbors, base.shrinkage, trial.member.n_active, trial.error,
            trial.validation_fraction, trial.block_size, trial.n_rounds);
      }
    }));
  }

  /// A model without a checksum has no search to go on with, and is fitted anew.
  void resume(const RandomProjectionModel& earlier) {
    require((!earlier.search_checksum || earlier.search_checksum == model_->search_checksum) &&
                earlier.trials.size() == settings_.size(),
            "A warm start needs the data and search options of the earlier fit, but they differ. ",
            "Change only n_blocks, or fit afresh with warm_start=False.");
    const Index fitted = std::ssize(earlier.ensemble().parts().members);
    const Index wanted = options_.n_blocks.value_or(std::max(fitted, settings_[0].n_blocks));
    require(wanted >= fitted, "n_blocks is ", wanted, ", but the model has ", fitted,
            " already. Raise n_blocks, or fit afresh with warm_start=False.");
    for (std::size_t i = 0; i < settings_.size(); ++i) {
      settings_[i].n_blocks = std::max<Index>(std::ssize(earlier.trials[i].block_errors), 1);
    }
    chosen_ = earlier.chosen;
    settings_[earlier.chosen].n_blocks = wanted;
    model_->trials = earlier.trials;
    model_->searches = earlier.searches;
  }

  Plan plan_trials(const Problem& problem, const Rows& trials) const {
    Plan plan = {{{scaler_, {}}}, {}, Combination::best};
    for (const Index i : trials) {
      EnsembleSettings settings = problem.cross_fitted()
                                      ? for_cross_fitting(settings_[i], options_, problem.n_rows())
                                      : settings_[i];
      // Listed projections are shared out anew when the number of blocks changes.
      if (!enumerates_) settings.searched = model_->searches[i];
      plan.families.push_back({ensemble_with(std::move(settings))});
    }
    return plan;
  }

  std::vector<FamilyFit> fit_trials(const Problem& problem, const Rows& trials) {
    std::vector<FamilyFit> fits =
        fit_families(rows_.X, problem, plan_trials(problem, trials), job_);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const SearchReport& search = static_cast<const Ensemble&>(*fits[i].scorer).search();
      model_->trials[trials[i]].block_errors = search.errors;
      model_->searches[trials[i]] = search.winners;
    }
    return fits;
  }

  /// The Monte Carlo error falls as 1 / blocks.
  void add_blocks(const Problem& problem, std::int32_t trial, FamilyFit& fit) {
    Index& n_blocks = settings_[trial].n_blocks;
    while (!options_.n_blocks && !enumerates_ && n_blocks < kMostAutomaticBlocks) {
      const double excess = monte_carlo_error(problem, fit, n_blocks, job_) / kNegligibleError;
      if (excess <= 1) return;
      const auto wanted =
          static_cast<Index>(static_cast<double>(n_blocks) * std::clamp(excess, 1.25, 4.0));
      n_blocks = std::min(round_up(wanted, 50), kMostAutomaticBlocks);
      fit = std::move(fit_trials(problem, {trial})[0]);
    }
  }

  void fit_with_folds() {
    Problem& problem = folds_.value();
    std::vector<FamilyFit> fits = fit_trials(problem, numbers_below(std::ssize(settings_)));
    if (!chosen_ && fits.size() > 1) {
      const Calibrator calibrator(problem, fits, Combination::best, job_);
      chosen_ = first_largest(calibrator.plausibilities(calibrator.fit_alone(job_)));
    }
    const auto trial = static_cast<std::int32_t>(chosen_.value_or(0));
    const bool keeps = options_.threshold == Threshold::cross_fit;
    if (keeps) add_blocks(problem, trial, fits[trial]);
    StackFit result = build_stack(Calibrator(problem, fits, Combination::best, job_), fits,
                                  class_probabilities(costs_), trial, job_);
    for (std::size_t i = 0; i < fits.size(); ++i) model_->trials[i].cv_error = result.errors[i];
    if (!keeps) {
      model_->searches.assign(fits.size(), {});
      return;
    }
    model_->stack = std::move(result.stack);
    model_->notes = audit(rows_, model_->feature_names, Counts::as_given, job_);
    allow_for_unheard_blocks(problem, fits[trial], model_->stack);
    problem.choose_reference(kReferenceRows, model_->seed);
    keep_reference(model_->stack, rows_.X, problem, false, job_);
  }

  void fit_without_folds() {
    Problem problem(rows_.study);
    problem.costs = costs_;
    const auto trial = static_cast<std::int32_t>(chosen_.value_or(0));
    FamilyFit fit = std::move(fit_trials(problem, {trial})[0]);
    add_blocks(problem, trial, fit);
    Stack& stack =
        model_->stack = {.families = {{fit.transform, fit.scorer,
                                       rows_.study.outcome().link(ScoreKind::vote_shares, {}, {})}},
                         .offsets = std::vector<double>(problem.n_outputs()),
                         .response = class_probabilities(costs_),
                         .vote_weights = options_.vote_weights};
    if (options_.threshold == Threshold::empirical) {
      stack.vote_weights = empirical_vote_weights(fit.held_out, problem);
    } else {
      normalise_votes(stack.vote_weights);
    }
    problem.choose_reference(kBackgroundRows, model_->seed);
    keep_reference(stack, rows_.X, problem, false, job_);
  }

  const RandomProjectionOptions& options_;
  Job job_;
  DistinctRows rows_;
  std::vector<double> costs_;
  std::shared_ptr<RandomProjectionModel> model_;
  bool enumerates_;
  std::shared_ptr<const Scaler> scaler_;
  /// For each trial.
  std::vector<EnsembleSettings> settings_;
  std::optional<Problem> folds_;
  std::optional<Index> chosen_;
};

}  // namespace
}  // namespace detail

RandomProjectionClassifier RandomProjectionClassifier::fit(const TrainingData& data,
                                                           const RandomProjectionOptions& options,
                                                           const Execution& execution) {
  return detail::RandomProjectionFit(data, options, nullptr, execution).run();
}

std::vector<double> signal_strengths(const TrainingData& data, const Labelings& labelings,
                                     const RandomProjectionOptions& options,
                                     const Execution& execution) {
  return detail::RandomProjectionFit(data, options, nullptr, execution).score(labelings);
}

RandomProjectionClassifier RandomProjectionClassifier::grow(const TrainingData& data,
                                                            const RandomProjectionOptions& options,
                                                            const Execution& execution) const {
  const auto& earlier = static_cast<const detail::RandomProjectionModel&>(model());
  return detail::RandomProjectionFit(data, options, &earlier, execution).run();
}

}  // namespace rpensemble
