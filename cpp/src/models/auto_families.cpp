// No one family is good everywhere. The table covers signals that are linear, quadratic or local,
// spread over many features or held by a few, each under the scaling that suits it.
#include "models/auto_families.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

/// Clipping near four standard deviations helps with outliers, but hides a signal that lies in the
/// spread. Directions alone suit rows of arbitrary size, such as spectra.
struct Inputs {
  Scaling scaling;
  Taming taming;
};
constexpr Inputs kStandard = {Scaling::standard, {}};
constexpr Inputs kClipped = {Scaling::standard, {.clip = 4}};
constexpr Inputs kRobust = {Scaling::robust, {.clip = 3}};
constexpr Inputs kDirections = {Scaling::robust, {.directions = true}};

struct Entry {
  const char* base;
  const char* projection;
  Inputs inputs;
  /// Below 1, a share of the rows: an unselected ensemble of large LDAs acts like a ridge penalty
  /// with that many degrees of freedom.
  double d;
  Index n_blocks;
  Index block_size;
  Index n_rounds;
  /// Axis families first draw features by this power of their one-feature statistic.
  double screening_power;
  /// Shrinkage for LDA and QDA, and k for kNN.
  double setting;
  Ballot ballot;
};

using enum Ballot;

// clang-format off
constexpr Entry kEntries[] = {
    // base projection  inputs       d     blocks size rounds power setting
    {"lda", "gaussian", kClipped,    0.4,  80,    1,   1,     0,    0,    log_odds},
    {"lda", "gaussian", kClipped,    0.65, 80,    1,   1,     0,    0,    log_odds},
    {"lda", "gaussian", kDirections, 0.4,  80,    1,   1,     0,    0,    log_odds},
    {"lda", "gaussian", kClipped,    5,    160,   16,  1,     0,    0,    probability},
    {"lda", "axis",     kRobust,     0.3,  320,   1,   1,     1,    0,    log_odds},
    {"lda", "axis",     kRobust,     0.5,  320,   1,   1,     0.5,  0,    log_odds},
    {"lda", "axis",     kRobust,     12,   160,   12,  2,     2,    0,    probability},
    {"qda", "gaussian", kStandard,   10,   160,   8,   1,     0,    0.1,  log_odds},
    {"qda", "gaussian", kStandard,   24,   80,    1,   1,     0,    0.95, log_odds},
    {"qda", "gaussian", kClipped,    0.1,  80,    1,   1,     0,    0,    log_odds},
    {"qda", "axis",     kStandard,   2,    160,   40,  1,     0,    0,    probability},
    {"qda", "axis",     kStandard,   3,    160,   40,  3,     2,    0,    probability},
    {"qda", "axis",     kRobust,     6,    160,   20,  3,     2,    0.1,  probability},
    {"knn", "haar",     kClipped,    8,    160,   8,   1,     0,    1,    probability},
    {"knn", "haar",     kDirections, 8,    160,   8,   1,     0,    3,    probability},
    {"knn", "axis",     kRobust,     5,    80,    20,  3,     2,    3,    probability},
};
// clang-format on

// These keep the cost in step with a forest's as the rows grow.
constexpr Index kLargestLinear = 128;
constexpr Index kLargestQuadratic = 24;
constexpr Index kMostProjectedValues = 800'000;
constexpr Index kRowsForAllBlocks = 20'000;
constexpr Index kSelectionRows = 500;
constexpr Index kNeighborSelectionRows = 300;

Index dimension(const Entry& entry, const Budget& budget) {
  const auto degrees = static_cast<double>(budget.n_rows - budget.n_classes);
  // Members have to differ, and a fold's covariance has to stay regular.
  const double d = std::min({entry.d < 1 ? entry.d * degrees : entry.d,
                             0.85 * static_cast<double>(budget.n_fold_rows - budget.n_classes),
                             0.75 * static_cast<double>(budget.n_features) + 0.5});
  const std::string_view base = entry.base;
  // A kNN member keeps its projected rows, and a search tree over them.
  const Index values = base == "knn" ? kMostProjectedValues / 2 : kMostProjectedValues;
  const Index affordable = std::clamp<Index>(values / budget.n_rows, 3,
                                             base == "lda" ? kLargestLinear : kLargestQuadratic);
  return std::clamp<Index>(static_cast<Index>(d), 1, affordable);
}

Family make_family(const Entry& entry, const Budget& budget, Key key) {
  const std::string_view base = entry.base;
  const bool local = base == "knn";
  const Index d = dimension(entry, budget);
  const double share =
      budget.effort * std::min(1.0, kRowsForAllBlocks / static_cast<double>(budget.n_rows));
  const double shrinkage = local ? 0 : entry.setting;
  // A covariance from barely more rows than dimensions is far worse than one from fewer or more.
  const Index least_degrees = 2 + std::llround(2.5 * (1 - shrinkage) * static_cast<double>(d));
  const Screening statistic = base == "lda" ? Screening::means : Screening::means_and_variances;
  return {.recipe = {.base = {.name = entry.base,
                              .d = d,
                              .n_classes = budget.n_classes,
                              .n_neighbors = {local ? static_cast<Index>(entry.setting) : 1},
                              .shrinkage = shrinkage,
                              .least_degrees = least_degrees,
                              .smooth = true},
                     .projection = entry.projection,
                     .n_active = d,
                     .ballot = entry.ballot},
          .n_blocks = static_cast<Index>(std::ceil(static_cast<double>(entry.n_blocks) * share)),
          .block_size = entry.block_size,
          .n_rounds = entry.n_rounds,
          .screening = entry.screening_power > 0 ? statistic : Screening::none,
          .screening_power = entry.screening_power,
          .most_selection_rows = local ? kNeighborSelectionRows : kSelectionRows,
          .key = key};
}

}  // namespace

std::vector<ScaledFamily> plan_families(const Budget& budget, Key seed) {
  std::vector<ScaledFamily> families;
  for (const Entry& entry : kEntries) {
    if (budget.axis_only && std::string_view(entry.projection) != "axis") continue;
    const Key key = derive(seed, Stream::family, &entry - kEntries);
    ScaledFamily family = {make_family(entry, budget, key), entry.inputs.scaling,
                           entry.inputs.taming};
    // With few features, entries that differ in size alone come to the same.
    if (families.empty() || describe(families.back()) != describe(family)) {
      families.push_back(std::move(family));
    }
  }
  return families;
}

std::string describe(const ScaledFamily& family) {
  const Recipe& recipe = family.family.recipe;
  const char* scaling = family.scaling == Scaling::robust ? "robust" : "standard";
  return text(recipe.projection, " ", recipe.base.name, " d=", recipe.base.d, ", ",
              family.taming.directions ? "directions" : scaling,
              family.taming.clip > 0 ? " clipped" : "",
              family.family.block_size > 1 ? ", selected" : "");
}

}  // namespace rpensemble::detail
