#include "rpensemble/weighted_neighbors.hpp"

#include <algorithm>
#include <numeric>

#include "models/neighbors_model.hpp"
#include "neighbors/plugin.hpp"
#include "neighbors/scheme.hpp"
#include "neighbors/tuning.hpp"

namespace rpensemble {
namespace detail {
namespace {

constexpr Index kHighestOrder = 4;

struct WeightedModel : NeighborsModel {
  static constexpr std::string_view kKind = "weighted_neighbors";

  [[nodiscard]] std::string_view kind() const override { return kKind; }

  void predict_proba(const MatrixView& X, double* proba, Job& job) const override {
    const auto vote = [&](Index row, const Nearest& nearest) {
      neighborhood.electorate.weigh(nearest, ranks, proba + row * n_classes);
      neighborhood.to_probabilities(proba + row * n_classes);
    };
    neighborhood.search(X, ranks.size(), vote, job);
  }

  void write(Writer& archive) const override {
    write_neighborhood(archive);
    archive(n_neighbors, weights);
  }

  void read(Reader& archive) override {
    read_neighborhood(archive);
    archive(n_neighbors, weights);
    require_stored(!weights.empty() && std::ssize(weights) <= neighborhood.n_rows(), "weights");
    ranks = RankWeights(weights);
  }

  Index n_neighbors = 0;
  std::vector<double> weights;
  RankWeights ranks;
};

std::vector<double> summing_to_one(std::vector<double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  require(std::isfinite(total) && total > 0, "The weights sum to ", total, ". Give finite weights ",
          "with a positive sum.");
  for (double& weight : weights) weight /= total;
  return weights;
}

/// Cross-validates the unweighted k, or the scheme's own size, and scales it up to all the rows.
Index cross_validated_size(WeightedModel& model, const Scheme& scheme, const Labels& labels,
                           const WeightedNeighborsOptions& options, Job& job) {
  const Index n = labels.n_rows();
  const auto d = static_cast<double>(model.neighborhood.dimension);
  const bool own_size = scheme.tunes_own_size;
  const double exponent = size_exponent(d, own_size ? options.order : 1);
  const auto largest = static_cast<Index>(largest_size(n, own_size ? 0.5 : 0.25, exponent));
  const Validation validation(model.neighborhood, labels, options.cv, options.seed, largest);
  const std::vector<Index> grid =
      whole_grid(own_size ? options.order + 1 : 1,
                 std::min(largest, fewest_training_rows(validation.splits())), n);
  std::vector<RankWeights> weights;
  for (Index i = 0; own_size && i < std::ssize(grid); ++i) {
    job.checkpoint();
    weights.emplace_back(scheme.weights({grid[i], n, d, options.order}));
  }
  const auto poll = [&](const Electorate& electorate, const Nearest& nearest, Index, Index,
                        double* votes) {
    if (!own_size) electorate.count(nearest, grid, votes);
    for (Index i = 0; i < std::ssize(weights); ++i) {
      electorate.weigh(nearest, weights[i], votes + i * model.n_classes);
    }
  };
  model.curve = validation.score(
      {grid.begin(), grid.end()}, [&](Index, Index) { return grid.back(); }, poll, job);
  const double best = best_candidate(model.curve);
  return std::min(n, static_cast<Index>(std::pow(validation.growth(), exponent) * best));
}

const WeightedModel& state(const Model& model) { return static_cast<const WeightedModel&>(model); }

}  // namespace

extern const ModelKind kWeightedNeighbors = {WeightedModel::kKind, make_empty<WeightedModel>};

}  // namespace detail

WeightedNeighborsClassifier::WeightedNeighborsClassifier(const Classifier& model)
    : NeighborsClassifier(model, detail::WeightedModel::kKind) {}

WeightedNeighborsClassifier WeightedNeighborsClassifier::fit(
    const TrainingData& data, const WeightedNeighborsOptions& options, const Execution& execution) {
  using namespace detail;
  Job job(execution);
  const Labels labels(data, false, job);
  const Index n = labels.n_rows();
  const Scheme& scheme = find_scheme(options.weights);
  require_range("order", options.order, 1, kHighestOrder);
  const bool by_rank = !options.rank_weights.empty();
  std::optional<Index> k = by_rank ? std::ssize(options.rank_weights) : options.n_neighbors;
  require_range(
      by_rank ? "The number of weights, with these rows," : "n_neighbors, with these rows,",
      k.value_or(1), 1, n);

  auto model = std::make_shared<WeightedModel>();
  model->describe(data, labels);
  model->neighborhood = Neighborhood(data.X, labels, options.scaling, options.class_weight, job);
  if (!k && options.tuning == NeighborsTuning::plugin && !scheme.tunes_own_size) {
    k = plugin_k(model->neighborhood, labels, options.seed, job);
  }
  model->n_neighbors = k ? *k : cross_validated_size(*model, scheme, labels, options, job);
  const auto d = static_cast<double>(model->neighborhood.dimension);
  model->weights = summing_to_one(
      by_rank ? options.rank_weights : scheme.weights({model->n_neighbors, n, d, options.order}));
  model->ranks = RankWeights(model->weights);
  return WeightedNeighborsClassifier(Classifier(model));
}

Index WeightedNeighborsClassifier::n_neighbors() const {
  return detail::state(model()).n_neighbors;
}

const std::vector<double>& WeightedNeighborsClassifier::weights() const {
  return detail::state(model()).weights;
}

}  // namespace rpensemble
