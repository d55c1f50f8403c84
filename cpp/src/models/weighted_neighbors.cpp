#include "rpensemble/weighted_neighbors.hpp"

#include <algorithm>
#include <numeric>

#include "models/neighbors_model.hpp"
#include "neighbors/scheme.hpp"
#include "neighbors/tuning.hpp"

namespace rpensemble {
namespace detail {
namespace {

constexpr Index kHighestOrder = 4;

struct WeightedModel : NeighborsModel {
  static constexpr std::string_view kKind = "weighted_neighbors";
  using NeighborsModel::NeighborsModel;

  std::string_view kind() const override { return kKind; }

  void predict_proba(const CheckedRows& rows, double* proba, Job& job) const override {
    neighborhood.classify(
        rows.X, [&](Index) { return ranks.size(); }, ranks.size(),
        [&](Index, const Nearest& nearest, double* votes) {
          neighborhood.class_counts.weigh(nearest, ranks, votes);
        },
        proba, job);
  }

  Record record() const override {
    Record record = start_record();
    record.set("n_neighbors", n_neighbors).set("weights", weights);
    return record;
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
Index cross_validated_size(WeightedModel& model, const Scheme& scheme, const MatrixView& X,
                           const Study& study, const WeightedNeighborsOptions& options, Job& job) {
  const Index n = study.n_rows();
  const auto d = static_cast<double>(model.neighborhood.dimension);
  const bool own_size = scheme.tunes_own_size;
  const double exponent = size_exponent(d, own_size ? options.order : 1);
  const auto largest = static_cast<Index>(largest_size(n, own_size ? 0.5 : 0.25, exponent));
  const Validation validation(model.neighborhood, study.with_copies_in(X, job), options.cv,
                              options.seed, largest);
  const std::vector<Index> grid =
      whole_grid(own_size ? options.order + 1 : 1,
                 std::min(largest, fewest_training_rows(validation.splits())), n);
  std::vector<RankWeights> weights;
  for (Index i = 0; own_size && i < std::ssize(grid); ++i) {
    job.checkpoint();
    weights.emplace_back(scheme.weights({grid[i], n, d, options.order}));
  }
  const auto count_votes = [&](const ClassCounts& class_counts, const Nearest& nearest, Index,
                               Index, double* votes, Index* sizes) {
    std::ranges::copy(grid, sizes);
    if (!own_size) class_counts.count(nearest, grid, votes);
    for (Index i = 0; i < std::ssize(weights); ++i) {
      class_counts.weigh(nearest, weights[i], votes + i * model.n_classes);
    }
  };
  model.curve = validation.score(
      {grid.begin(), grid.end()}, [&](Index, Index) { return grid.back(); }, count_votes, job);
  const double best = best_candidate(model.curve);
  return std::min(n, static_cast<Index>(std::pow(validation.growth(), exponent) * best));
}

const WeightedModel& weighted_model(const Model& model) {
  return static_cast<const WeightedModel&>(model);
}

}  // namespace

SharedModel read_weighted_neighbors(const Description& description, const Record& record) {
  auto model = std::make_shared<WeightedModel>(description, record);
  model->n_neighbors = record.value<Index>("n_neighbors");
  model->weights = record.list<double>("weights");
  require_stored(
      !model->weights.empty() && std::ssize(model->weights) <= model->neighborhood.n_rows(),
      "weights");
  model->ranks = RankWeights(model->weights);
  return model;
}

}  // namespace detail

WeightedNeighborsClassifier::WeightedNeighborsClassifier(const Classifier& model)
    : NeighborsClassifier(model, detail::WeightedModel::kKind) {}

WeightedNeighborsClassifier WeightedNeighborsClassifier::fit(
    const TrainingData& data, const WeightedNeighborsOptions& options, const Execution& execution) {
  using namespace detail;
  Job job(execution);
  const Study study = study_of_classes(data, false, job);
  const Index n = study.n_rows();
  const Scheme& scheme = find_scheme(options.weights);
  require_range("order", options.order, 1, kHighestOrder);
  const bool by_rank = !options.rank_weights.empty();
  std::optional<Index> k = by_rank ? std::ssize(options.rank_weights) : options.n_neighbors;
  require_range(
      by_rank ? "The number of weights, with these rows," : "n_neighbors, with these rows,",
      k.value_or(1), 1, n);

  auto model = std::make_shared<WeightedModel>(Description(data, study));
  model->neighborhood = Neighborhood(data.X, study, options.scaling, options.class_weight, job);
  if (!k && options.tuning == NeighborsTuning::plugin && !scheme.tunes_own_size) {
    k = plugin_k(model->neighborhood, study.with_copies_in(data.X, job), options.seed, job);
  }
  model->n_neighbors = k ? *k : cross_validated_size(*model, scheme, data.X, study, options, job);
  const auto d = static_cast<double>(model->neighborhood.dimension);
  model->weights = summing_to_one(
      by_rank ? options.rank_weights : scheme.weights({model->n_neighbors, n, d, options.order}));
  model->ranks = RankWeights(model->weights);
  return WeightedNeighborsClassifier(Classifier(model));
}

Index WeightedNeighborsClassifier::n_neighbors() const {
  return detail::weighted_model(model()).n_neighbors;
}

const std::vector<double>& WeightedNeighborsClassifier::weights() const {
  return detail::weighted_model(model()).weights;
}

}  // namespace rpensemble
