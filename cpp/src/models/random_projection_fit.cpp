// Fitting a RandomProjectionClassifier.
#include <algorithm>
#include <numeric>

#include "decision/monte_carlo.hpp"
#include "decision/threshold.hpp"
#include "ensemble/refit.hpp"
#include "models/random_projection_model.hpp"
#include "models/random_projection_options.hpp"
#include "support/checksum.hpp"

namespace rpensemble {
namespace detail {
namespace {

/// Left to the fit, blocks are added until they cost less error than this, or reach the most.
constexpr double kNegligibleError = 0.001;
constexpr Index kMostAutomaticBlocks = 5000;

Rows voted_rows(const TrainingVotes& votes) {
  Rows rows = all_rows(std::ssize(votes.weights));
  std::erase_if(rows, [&](Index row) { return !votes.covers(row); });
  return rows;
}

class Fitter {
 public:
  Fitter(const TrainingData& data, const RandomProjectionOptions& options,
         const RandomProjectionModel* earlier, const Execution& execution)
      : data_(data),
        options_(options),
        earlier_(earlier),
        job_(execution),
        labels_(data, false, job_),
        problem_{labels_, labels_.costs(options.class_weight), {}},
        model_(std::make_shared<RandomProjectionModel>()) {
    check_options(options, labels_, data.X.n_columns);
    model_->describe(data, labels_);
    model_->seed = earlier != nullptr ? earlier->seed : options.seed;
    if (options.threshold == Threshold::cross_fit) {
      problem_.splits = make_splits(options.cv, labels_, model_->seed);
      require_all_held_out(problem_.splits, labels_.n_rows());
    } else {
      problem_.splits = {{all_rows(labels_.n_rows()), {}}};
    }
  }

  RandomProjectionClassifier run() {
    Scaler scaler(data_.X, options_.scaling, job_);
    list_families(scaler);
    Design design(data_.X, std::move(scaler), design_spec(), job_);
    if (earlier_ != nullptr) {
      resume();
    } else {
      choose_family(design);
    }
    FittedFamily fitted = fit_chosen(design);
    set_rule(fitted.votes);
    model_->committee = {labels_.counts, problem_.costs, {}, {}};
    model_->committee.frames.push_back(std::move(design).take_frame());
    model_->committee.ensembles.push_back(std::move(fitted.ensemble));
    return RandomProjectionClassifier(Classifier(model_));
  }

 private:
  void list_families(const Scaler& scaler) {
    const Index p = scaler.n_features();
    for (Index i = 0; i < std::ssize(options_.base); ++i) {
      for (const Index d : dimensions(options_, labels_, p)) {
        families_.push_back(make_family(options_, options_.base[i], d, labels_, p, model_->seed));
        model_->trials.push_back({i, options_.base[i].name, d, {}});
      }
    }
    model_->search_checksum = crc32(write_bytes([&](Writer& out) {
      out(scaler.digest, options_.scaling, data_.y, labels_.groups, problem_.costs,
          problem_.splits);
      for (Family family : families_) {
        family.n_blocks = 0;
        family.block_weights = BlockWeights::uniform;
        out(family);
      }
    }));
  }

  [[nodiscard]] DesignSpec design_spec() const {
    DesignSpec spec = {.scaling = options_.scaling};
    for (const Family& family : families_)
      spec.serve(family.recipe.shape(*make_base(family.recipe.base)));
    return spec;
  }

  void plan(const Search& search, const SearchRecord& record) {
    const Index known = record.empty() ? 0 : std::ssize(record.back());
    const Index rounds = record.empty() ? search.family().n_rounds : 1;
    job_.plan((search.n_blocks() * rounds - known) * search.block_size());
  }

  /// Section 2.5.2 of the thesis: the smallest mean error of the winners.
  void choose_family(const Design& design) {
    for (const Family& family : families_) plan(Search(problem_, design, family), {});
    double least = 2;
    for (Index i = 0; i < std::ssize(families_); ++i) {
      const Search search(problem_, design, families_[i]);
      SearchRecord record;
      run_rounds(search, record, job_);
      const auto& errors = model_->trials[i].block_errors = winner_errors(search, record.back());
      const double mean =
          std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size());
      if (mean >= least) continue;
      least = mean;
      model_->chosen = i;
      model_->record = std::move(record);
    }
  }

  void resume() {
    require(earlier_->search_checksum == model_->search_checksum &&
                earlier_->trials.size() == families_.size(),
            "A warm start needs the data and search options of the earlier fit, but they differ. ",
            "Change only n_blocks, or fit afresh with warm_start=False.");
    const Index fitted = std::ssize(earlier_->ensemble().members);
    Family& family = families_[earlier_->chosen];
    family.n_blocks = options_.n_blocks.value_or(std::max(fitted, family.n_blocks));
    require(family.n_blocks >= fitted, "n_blocks is ", family.n_blocks, ", but the model has ",
            fitted, " already. Raise n_blocks, or fit afresh with warm_start=False.");
    model_->trials = earlier_->trials;
    model_->chosen = earlier_->chosen;
    // Listed projections are dealt out anew when the number of blocks changes.
    if (find_sampler(options_.projection).enumerate == nullptr) model_->record = earlier_->record;
  }

  FittedFamily fit_chosen(const Design& design) {
    Family& family = families_[model_->chosen];
    const bool grows = !options_.n_blocks && find_sampler(options_.projection).enumerate == nullptr;
    while (true) {
      const Search search(problem_, design, family);
      plan(search, model_->record);
      job_.plan(search.n_blocks());
      const Round round = run_rounds(search, model_->record, job_);
      FittedFamily fitted = refit(search, round, model_->record.back(), job_);
      const Index wanted = grows ? blocks_wanted(fitted.votes, family.n_blocks) : 0;
      if (wanted <= family.n_blocks) {
        auto& errors = model_->trials[model_->chosen].block_errors =
            winner_errors(search, model_->record.back());
        errors.resize(fitted.ensemble.members.size());
        return fitted;
      }
      family.n_blocks = wanted;
    }
  }

  /// The Monte Carlo error falls as 1 / blocks.
  Index blocks_wanted(const TrainingVotes& votes, Index n_blocks) {
    const double excess =
        monte_carlo_error(votes.shares, voted_rows(votes), calibrator(votes).rule(), n_blocks) /
        kNegligibleError;
    if (excess <= 1) return n_blocks;
    const auto wanted =
        static_cast<Index>(static_cast<double>(n_blocks) * std::clamp(excess, 1.25, 4.0));
    return std::min(round_up(wanted, 50), kMostAutomaticBlocks);
  }

  VoteCalibrator calibrator(const TrainingVotes& votes) {
    return {votes.shares, voted_rows(votes), labels_, problem_.costs, job_};
  }

  void set_rule(const TrainingVotes& votes) {
    VoteRule& rule = model_->rule;
    if (options_.threshold == Threshold::cross_fit) {
      const VoteCalibrator calibrated = calibrator(votes);
      rule = calibrated.rule();
      model_->cross_fit = calibrated.cross_fit(problem_.splits, job_);
    } else if (options_.threshold == Threshold::empirical) {
      rule.vote_weights =
          empirical_vote_weights(votes.shares, voted_rows(votes), labels_, problem_.costs);
    } else {
      rule.vote_weights = options_.vote_weights;
      normalise_votes(rule.vote_weights);
    }
  }

  const TrainingData& data_;
  const RandomProjectionOptions& options_;
  const RandomProjectionModel* earlier_;
  Job job_;
  Labels labels_;
  Problem problem_;
  std::shared_ptr<RandomProjectionModel> model_;
  std::vector<Family> families_;
};

}  // namespace
}  // namespace detail

RandomProjectionClassifier RandomProjectionClassifier::fit(const TrainingData& data,
                                                           const RandomProjectionOptions& options,
                                                           const Execution& execution) {
  return detail::Fitter(data, options, nullptr, execution).run();
}

RandomProjectionClassifier RandomProjectionClassifier::grow(const TrainingData& data,
                                                            const RandomProjectionOptions& options,
                                                            const Execution& execution) const {
  const auto& earlier = static_cast<const detail::RandomProjectionModel&>(model());
  return detail::Fitter(data, options, &earlier, execution).run();
}

}  // namespace rpensemble
