#include "models/random_projection_options.hpp"

#include <algorithm>

#include "ensemble/learner.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kLargestBlock = 10'000'000;
constexpr Index kMostRounds = 100;
constexpr Index kMostCandidates = 10'000'000'000;
constexpr double kMostGigabytes = 16;
/// Where n_blocks is left to the fit, it starts here.
constexpr Index kFirstBlocks = 100;

std::vector<Index> sorted_distinct(std::vector<Index> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

/// With two or three features there are so few directions that a large block always finds the same
/// one, and the ensemble is a single classifier. So where the dimension is left to the fit, a
/// block has at most four candidates for each of the d (p - d) ways in which a projection can turn.
Index useful_block_size(const RandomProjectionOptions& options, Index d, Index n_features) {
  const Index freedom = d * (n_features - d);
  if (!options.n_components.empty() || freedom > 2) return options.block_size;
  return std::min(options.block_size, Index{1} << (2 * std::max<Index>(freedom, 0)));
}

void check_search(const RandomProjectionOptions& options, Index n_columns) {
  const Sampler& sampler = find_sampler(options.projection);
  const Index n_blocks = options.n_blocks.value_or(kFirstBlocks);
  require_range("n_blocks", n_blocks, 1, kMostBlocks);
  require_range("block_size", options.block_size, 1, kLargestBlock);
  require_range("n_rounds", options.n_rounds, 1, kMostRounds);
  require_range("n_blocks x block_size x n_rounds",
                n_blocks * options.block_size * options.n_rounds, 1, kMostCandidates);
  require(options.n_rounds == 1 || sampler.choose == choose_at_random, "n_rounds is ",
          options.n_rounds, ", but projection '", options.projection, "' does not draw features. ",
          "Use projection 'axis' or 'sparse', or n_rounds=1.");
  for (const Index d : options.n_components) {
    require(d <= n_columns, "n_components is ", d, ", but X has only ", n_columns,
            " feature(s). Lower n_components, or leave it unset to follow the data.");
    require_range("n_components", d, 1, kMostComponents);
  }
  if (options.n_active) {
    const Index d = options.n_components.empty() ? 1 : std::ranges::max(options.n_components);
    require_range("n_active, between n_components and the number of features,", *options.n_active,
                  d, n_columns);
  }
}

}  // namespace

void check_options(const RandomProjectionOptions& options, const Study& study, Index n_columns) {
  check_search(options, n_columns);
  require(!options.base.empty(), "base is empty. Name at least one base classifier.");
  for (const BaseChoice& base : options.base) {
    require(base.name != "custom" || base.custom != nullptr,
            "The custom base is missing. Pass the classifier itself as the base.");
    make_base({.name = base.name});
  }
  require(!options.n_neighbors.empty(), "n_neighbors is empty. Give at least one k.");
  for (const Index k : options.n_neighbors) require_range("n_neighbors", k, 1, kMostNeighbors);
  require(0 <= options.shrinkage && options.shrinkage <= 1,
          "shrinkage must be from 0 to 1, but is ", options.shrinkage,
          ". Choose a value in that range.");
  require(0 < options.validation_fraction && options.validation_fraction < 1,
          "validation_fraction must be between 0 and 1, but is ", options.validation_fraction,
          ". Choose a value in that range.");
  if (options.threshold != Threshold::fixed) return;
  const auto& weights = options.vote_weights;
  require(std::ssize(weights) == study.levels().count(), "threshold gives ", weights.size(),
          " weights, but there are ", study.levels().count(),
          " classes. A single number suits two ", "classes only: give a weight for each class.");
  require(all_finite(weights) && std::ranges::min(weights) >= 0 && std::ranges::max(weights) > 0,
          "threshold has a weight that is negative or not finite, or none above 0. Give a number ",
          "from 0 to 1, or a non-negative weight for each class.");
}

std::vector<Index> dimensions(const RandomProjectionOptions& options, const Study& study,
                              Index n_features) {
  std::vector<Index> result = options.n_components;
  if (result.empty()) {
    // At d = p every block would agree, and a covariance wants a few rows for each dimension.
    const Index by_rows = (study.n_rows() - study.levels().count()) / 3;
    result = {std::min({Index{5}, n_features - 1, by_rows, options.n_active.value_or(5)})};
  }
  for (Index& d : result) d = std::clamp<Index>(d, 1, n_features);
  return sorted_distinct(result);
}

EnsembleSettings make_settings(const RandomProjectionOptions& options, const BaseChoice& base,
                               Index d, const Study& study, Index n_features, Key seed) {
  EnsembleSettings settings = {
      .member = {.base = {.name = base.name,
                          .d = d,
                          .n_classes = study.levels().count(),
                          .n_neighbors = sorted_distinct(options.n_neighbors),
                          .shrinkage = options.shrinkage,
                          .custom = base.custom},
                 .projection = options.projection,
                 .n_active = std::min(options.n_active.value_or(4 * d), n_features),
                 .output = Output::first_vote},
      .error = options.error,
      .validation_fraction = options.validation_fraction,
      .n_blocks = options.n_blocks.value_or(kFirstBlocks),
      .block_size = useful_block_size(options, d, n_features),
      .n_rounds = options.n_rounds,
      .block_weights = options.block_weights,
      .key = seed};
  if (settings.error == ErrorEstimate::automatic)
    settings.error = make_base(settings.member.base)->default_error();
  const double gigabytes = 1e-9 * bytes_to_fit(settings, study.n_rows());
  require(gigabytes <= kMostGigabytes, "A model of ", settings.n_blocks,
          " blocks with n_components=", d, " would take ", std::ceil(gigabytes),
          " GB, but the limit is ", kMostGigabytes, ". Lower n_blocks or n_components.");
  return settings;
}

EnsembleSettings for_cross_fitting(EnsembleSettings settings,
                                   const RandomProjectionOptions& options, Index n_rows) {
  BaseSpec& base = settings.member.base;
  base.least_degrees = smooth_least_degrees(base.d, base.shrinkage);
  settings.member.output = Output::vote;
  if (options.scaling != Scaling::none) settings.held_out_stretch = stretch_for_scaling(n_rows);
  return settings;
}

}  // namespace rpensemble::detail
