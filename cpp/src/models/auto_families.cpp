// No one family is good everywhere. The tables cover signals that are linear, quadratic or local,
// spread over many features or held by a few, on the values as each field would prepare them.
#include "models/auto_families.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "format/checksum.hpp"

namespace rpensemble::detail {
namespace {

enum class Values : std::uint8_t {
  standardised,
  clipped,
  normal_scores,
  row_scores,
  logs,
  ranks,
  root_shares,
  pareto,
  slopes,
  curvatures,
  gaps,
};

/// A family of projections. Those with a block_size above 1 select, and race.
struct Projections {
  const char* base;
  const char* projection = "axis";
  /// One of these two gives d. An unselected ensemble of large LDAs acts like a ridge penalty with
  /// so many degrees of freedom.
  Index n_components = 0;
  double components_per_row = 0;
  Index n_blocks = 160;
  Index block_size = 1;
  Index n_rounds = 1;
  /// Features are first drawn by this power of their one-feature statistic; 0 draws them evenly.
  double screening_power = 0;
  double shrinkage = 0;
  Index n_neighbors = 1;
  Output output = Output::probability;
};

/// One of `learner` and `projections` is given.
struct Entry {
  /// What it looks for, in a user's words. With the values' name, it decides the family's seed.
  const char* name;
  Values values;
  /// What to use where those values do not suit the data.
  std::optional<Values> otherwise;
  const char* learner = nullptr;
  LearnerSettings settings;
  Projections projections = {nullptr};
  /// Only for at least so many rows.
  Index fewest_rows = 0;
};

using enum Values;

const Entry kEntries[] = {
    {.name = "linear, all features, little shrinkage",
     .values = standardised,
     .learner = "ridge",
     .settings = {.penalty = 1e-5}},
    {.name = "linear, all features",
     .values = clipped,
     .learner = "ridge",
     .settings = {.penalty = 0.03}},
    {.name = "linear, all features",
     .values = slopes,
     .learner = "ridge",
     .settings = {.penalty = 0.03}},
    {.name = "linear, all features",
     .values = curvatures,
     .learner = "ridge",
     .settings = {.penalty = 0.03}},
    {.name = "linear, many features",
     .values = row_scores,
     .otherwise = normal_scores,
     .learner = "ridge",
     .settings = {.penalty = 0.3, .screening_power = 1}},
    {.name = "linear, many features",
     .values = gaps,
     .learner = "ridge",
     .settings = {.penalty = 0.3, .screening_power = 1}},
    {.name = "linear, leading features",
     .values = row_scores,
     .otherwise = normal_scores,
     .learner = "ridge",
     .settings = {.penalty = 0.03, .screening_power = 2}},
    {.name = "linear, leading features",
     .values = pareto,
     .learner = "ridge",
     .settings = {.penalty = 0.3, .screening_power = 2}},
    {.name = "linear, reweighted features",
     .values = logs,
     .otherwise = clipped,
     .learner = "ridge",
     .settings = {.penalty = 0.3, .screening_power = 1, .reweights = true}},
    {.name = "linear, reweighted features",
     .values = ranks,
     .learner = "ridge",
     .settings = {.penalty = 0.3, .screening_power = 1, .reweights = true}},
    {.name = "linear, some features",
     .values = logs,
     .otherwise = clipped,
     .projections = {.base = "lda",
                     .components_per_row = 0.3,
                     .screening_power = 1,
                     .output = Output::log_odds}},
    {.name = "linear, some features",
     .values = slopes,
     .projections = {.base = "lda",
                     .components_per_row = 0.3,
                     .screening_power = 1,
                     .output = Output::log_odds}},
    {.name = "linear, few features",
     .values = logs,
     .otherwise = clipped,
     .projections = {.base = "lda",
                     .n_components = 12,
                     .block_size = 12,
                     .n_rounds = 2,
                     .screening_power = 2}},

    {.name = "row size", .values = standardised, .learner = "row_size"},
    {.name = "quadratic, all features",
     .values = clipped,
     .learner = "class_subspaces",
     .settings = {.penalty = 0.1}},
    {.name = "quadratic, all features",
     .values = ranks,
     .learner = "class_subspaces",
     .settings = {.penalty = 1}},
    {.name = "quadratic, mixed features",
     .values = standardised,
     .projections = {.base = "qda",
                     .projection = "gaussian",
                     .n_components = 10,
                     .block_size = 8,
                     .shrinkage = 0.1,
                     .output = Output::log_odds}},
    {.name = "spread, mixed features",
     .values = standardised,
     .projections = {.base = "qda",
                     .projection = "gaussian",
                     .n_components = 24,
                     .n_blocks = 80,
                     .shrinkage = 0.95,
                     .output = Output::log_odds}},
    {.name = "quadratic, pairs of features",
     .values = standardised,
     .projections = {.base = "qda", .n_components = 2, .block_size = 40}},
    {.name = "quadratic, three features",
     .values = normal_scores,
     .otherwise = clipped,
     .projections =
         {.base = "qda", .n_components = 3, .block_size = 40, .n_rounds = 3, .screening_power = 2}},
    {.name = "quadratic, few features",
     .values = clipped,
     .projections = {.base = "qda",
                     .n_components = 6,
                     .block_size = 20,
                     .n_rounds = 3,
                     .screening_power = 2,
                     .shrinkage = 0.1}},

    {.name = "smooth, all features",
     .values = clipped,
     .learner = "kernel_ridge",
     .settings = {.penalty = 0.01, .decay = 1, .exponential = true}},
    {.name = "smooth, all features",
     .values = ranks,
     .learner = "kernel_ridge",
     .settings = {.penalty = 0.1, .decay = 1}},
    {.name = "smooth, all features",
     .values = root_shares,
     .learner = "kernel_ridge",
     .settings = {.penalty = 0.1, .decay = 1}},
    {.name = "local, all features",
     .values = clipped,
     .learner = "kernel_ridge",
     .settings = {.penalty = 0.1, .decay = 4}},
    {.name = "local, mixed features",
     .values = clipped,
     .projections = {.base = "knn", .projection = "haar", .n_components = 8, .block_size = 8},
     .fewest_rows = 600},
    {.name = "local, leading features",
     .values = logs,
     .otherwise = normal_scores,
     .projections = {.base = "knn", .n_components = 12, .screening_power = 2, .n_neighbors = 3}},
    {.name = "local, few features",
     .values = normal_scores,
     .otherwise = clipped,
     .projections = {.base = "knn",
                     .n_components = 5,
                     .n_blocks = 80,
                     .block_size = 20,
                     .n_rounds = 3,
                     .screening_power = 2,
                     .n_neighbors = 3}},
    {.name = "local, one feature",
     .values = normal_scores,
     .otherwise = clipped,
     .projections = {.base = "knn",
                     .n_components = 1,
                     .n_blocks = 40,
                     .block_size = 20,
                     .n_rounds = 2,
                     .n_neighbors = 3}},
};

/// A row's own mean, ranks and so on are noise with fewer features than this.
constexpr Index kFewestForRowSteps = 20;
/// With more features than this, the exact learners see all that dense projections would.
constexpr Index kMostForDenseProjections = 400;

// These keep the cost in step with a forest's as the rows grow.
constexpr Index kLargestLinear = 128;
constexpr Index kLargestQuadratic = 24;
constexpr Index kMostProjectedValues = 800'000;
constexpr Index kRowsForAllBlocks = 20'000;
constexpr Index kSelectionRows = 500;
constexpr Index kNeighborSelectionRows = 300;
constexpr Index kLeftOutSets = 4;

struct Preparation {
  const char* name;
  TransformChoice transform;
};

class Planner {
 public:
  Planner(const MatrixView& X, const Problem& problem, double effort, Key seed,
          const std::optional<DataTraits>& traits, Job& job)
      : X_(X),
        problem_(problem),
        effort_(effort),
        seed_(seed),
        summaries_(summarise_columns(X, Scaling::standard, job)),
        scaler_(std::make_shared<Scaler>(Scaler::in_own_units(summaries_, X.n_rows))),
        traits_(traits ? *traits : DataTraits(X, summaries_, *scaler_, job)),
        sparse_(stays_sparse(X, scaler_->n_features())),
        // Steps that compare the cells of a row need columns of one kind.
        alike_(has_long_rows() && (traits_.skewed || traits_.rows_vary_in_level)) {
    traits_.ordered = traits_.ordered && has_long_rows();
    // Without those steps nothing needs the columns' own units, and no result depends on them.
    if (!alike_ && !traits_.ordered && !sparse_) {
      scaler_ = std::make_shared<Scaler>(summaries_, Scaling::standard, X.n_rows, Gaps::kept);
    }
  }

  AutoPlan run() && {
    for (const Entry& entry : kEntries) {
      if (!add(entry, entry.values) && entry.otherwise) add(entry, *entry.otherwise);
    }
    require_features(std::ssize(plan_.families), X_);
    return {std::move(plan_), traits_};
  }

 private:
  [[nodiscard]] bool has_long_rows() const { return scaler_->n_features() >= kFewestForRowSteps; }

  /// Gaps are filled first, with a quantile of their column.
  [[nodiscard]] Preparation prepared(const char* name, std::vector<StepChoice> steps,
                                     double fill = 0.5) const {
    if (traits_.has_gaps) steps.insert(steps.begin(), {"fill_gaps", fill});
    return {name, {scaler_, std::move(steps)}};
  }

  [[nodiscard]] std::optional<Preparation> prepare(Values values) const {
    if (values == gaps) return prepare_gaps();
    if (scaler_->n_features() == 0) return {};
    if (sparse_) return prepare_sparse(values);
    const StepChoice standardise = {"standardise", 1};
    const StepChoice centre = {"standardise", 0};
    const StepChoice clip = {"soft_clip", 4};
    const StepChoice scale_rows = {"centre_rows", 1};
    const auto only_if = [](bool suits, Preparation preparation) {
      return suits ? std::optional(std::move(preparation)) : std::nullopt;
    };
    switch (values) {
      case standardised:
        return prepared("standard scores", {standardise});
      case clipped:
        return prepared("clipped scores", {standardise, clip});
      case normal_scores:
        return prepared("normal scores", {{"normal_scores"}, standardise});
      case row_scores:
        return only_if(has_long_rows(), prepared("normal scores within each row",
                                                 {{"normal_scores"}, standardise, scale_rows}));
      case logs:
        return only_if(
            alike_, prepared("log ratios", {{"logarithm"}, {"centre_rows"}, standardise, clip}, 0));
      case ranks:
        return only_if(alike_, prepared("ranks", {{"rank_rows"}, centre}));
      case root_shares:
        return only_if(alike_ && traits_.non_negative,
                       prepared("roots of shares", {{"square_root"}, {"unit_length"}, centre}));
      case pareto:
        return only_if(alike_, prepared("Pareto scaling", {{"standardise", 0.5}}));
      case slopes:
        return only_if(
            traits_.ordered,
            prepared("first derivatives", {scale_rows, {"derivative", 1}, standardise, clip}));
      default:
        return only_if(
            traits_.ordered,
            prepared("second derivatives", {{"derivative", 2}, scale_rows, standardise, clip}));
    }
  }

  /// Only steps that leave the zeros of a column equal.
  [[nodiscard]] std::optional<Preparation> prepare_sparse(Values values) const {
    if (values == logs && !traits_.has_gaps)
      return Preparation{"logarithms", {scaler_, {{"logarithm"}}}};
    if (values != standardised && values != clipped) return {};
    const auto scaler = std::make_shared<Scaler>(summaries_, Scaling::standard, X_.n_rows);
    if (values == standardised) return Preparation{"standard scores", {scaler, {}}};
    return Preparation{"clipped scores", {scaler, {{"soft_clip", 4}}}};
  }

  [[nodiscard]] std::optional<Preparation> prepare_gaps() const {
    Rows columns = numbers_below(X_.n_columns);
    std::erase_if(columns, [&](Index j) {
      return summaries_[j].n_gaps < 2 || summaries_[j].n_gaps == X_.n_rows;
    });
    if (columns.empty()) return {};
    std::vector<StepChoice> steps = {{"mark_gaps"}};
    if (!stays_sparse(X_, std::ssize(columns))) steps.push_back({"standardise", 1});
    return Preparation{
        "which values are missing",
        {std::make_shared<Scaler>(Scaler::of_columns(std::move(columns), X_.n_columns)),
         std::move(steps)}};
  }

  [[nodiscard]] bool suits(const Entry& entry) const {
    if (X_.n_rows < entry.fewest_rows) return false;
    if (entry.learner == nullptr) {
      const bool dense = std::string_view(entry.projections.projection) != "axis";
      return !dense || (!sparse_ && scaler_->n_features() <= kMostForDenseProjections);
    }
    return !sparse_ || std::string_view(entry.learner) == "ridge";
  }

  /// Returns whether the values suit the data.
  bool add(const Entry& entry, Values values) {
    if (!preparations_.contains(values)) preparations_[values] = prepare(values);
    const std::optional<Preparation>& preparation = preparations_[values];
    if (!preparation || !suits(entry)) return preparation.has_value();
    const auto [place, is_new] = places_.try_emplace(values, plan_.transforms.size());
    if (is_new) plan_.transforms.push_back(preparation->transform);
    Family family = {text(entry.name, ", on ", preparation->name), place->second};
    if (entry.learner != nullptr) {
      family.learner = entry.learner;
      family.settings = entry.settings;
    } else {
      set_ensemble(entry.projections, family);
    }
    plan_.families.push_back(std::move(family));
    return true;
  }

  [[nodiscard]] Index dimension(const Projections& entry) const {
    const Index n_classes = problem_.n_classes();
    const auto wanted = static_cast<double>(entry.n_components) +
                        entry.components_per_row * static_cast<double>(X_.n_rows - n_classes);
    // Members have to differ, and a fold's covariance has to stay regular.
    const double d = std::min(
        {wanted, 0.85 * static_cast<double>(fewest_training_rows(problem_.splits) - n_classes),
         0.75 * static_cast<double>(scaler_->n_features()) + 0.5});
    const std::string_view base = entry.base;
    // A kNN member keeps its projected rows, and a search tree over them.
    const Index values = base == "knn" ? kMostProjectedValues / 2 : kMostProjectedValues;
    const Index affordable = std::clamp<Index>(values / X_.n_rows, 3,
                                               base == "lda" ? kLargestLinear : kLargestQuadratic);
    return std::clamp<Index>(static_cast<Index>(d), 1, affordable);
  }

  void set_ensemble(const Projections& entry, Family& family) const {
    const std::string_view base = entry.base;
    const Index d = dimension(entry);
    const Screening statistic = base == "lda" ? Screening::means : Screening::means_and_variances;
    const bool selects = entry.block_size > 1;
    family.ensemble = {
        .member = {.base = {.name = entry.base,
                            .d = d,
                            .n_classes = problem_.n_classes(),
                            .n_neighbors = {entry.n_neighbors},
                            .shrinkage = entry.shrinkage,
                            .least_degrees = smooth_least_degrees(d, entry.shrinkage),
                            .squared_error = true},
                   .projection = entry.projection,
                   .n_active = d,
                   .output = entry.output},
        .error = selects ? std::optional(ErrorEstimate::leave_one_out) : std::nullopt,
        .block_size = entry.block_size,
        .n_rounds = entry.n_rounds,
        .screening = entry.screening_power > 0 ? statistic : Screening::none,
        .screening_power = entry.screening_power,
        .most_selection_rows = base == "knn" ? kNeighborSelectionRows : kSelectionRows,
        .most_left_out_sets = base == "knn" ? kMostRows : kLeftOutSets,
        .held_out_stretch =
            std::string_view(entry.projection) == "axis" ? 1 : stretch_for_scaling(X_.n_rows),
        .key = derive(seed_, Stream::family, crc32(family.name))};
    const double n_blocks = static_cast<double>(entry.n_blocks) * effort_ *
                            std::min(1.0, kRowsForAllBlocks / static_cast<double>(X_.n_rows));
    family.ensemble.n_blocks =
        round_up(static_cast<Index>(std::ceil(n_blocks)), problem_.n_splits());
    const double of_candidate = base == "knn" ? 40 + 2.0 * static_cast<double>(d)
                                              : 3 + static_cast<double>(d * (d + 6)) / 5;
    if (selects)
      family.race_cost =
          static_cast<double>(entry.n_blocks * entry.block_size * entry.n_rounds) * of_candidate;
  }

  MatrixView X_;
  const Problem& problem_;
  double effort_;
  Key seed_;
  std::vector<ColumnSummary> summaries_;
  std::shared_ptr<const Scaler> scaler_;
  DataTraits traits_;
  bool sparse_;
  bool alike_;
  std::map<Values, std::optional<Preparation>> preparations_;
  std::map<Values, Index> places_;
  Plan plan_;
};

}  // namespace

AutoPlan plan_families(const MatrixView& X, const Problem& problem, double effort, Key seed,
                       Job& job, const std::optional<DataTraits>& traits) {
  return Planner(X, problem, effort, seed, traits, job).run();
}

}  // namespace rpensemble::detail
