#include "rpensemble/local_neighbors.hpp"

#include <algorithm>
#include <cmath>

#include "models/neighbors_model.hpp"
#include "neighbors/kernel_density.hpp"
#include "neighbors/scheme.hpp"
#include "neighbors/tuning.hpp"

namespace rpensemble {
namespace detail {
namespace {

/// k(x) = max(1, min(floor(B (n u)^p), floor(n / 2))), given its product B (n u)^p.
Index local_size(double product, Index n) {
  const Index half = n / 2;
  return product >= 1
             ? std::max<Index>(1, static_cast<Index>(std::min(product, static_cast<double>(half))))
             : 1;
}

struct LocalModel : NeighborsModel {
  static constexpr std::string_view kKind = "local_neighbors";
  using NeighborsModel::NeighborsModel;

  std::string_view kind() const override { return kKind; }
  std::string_view foreign_code() const override {
    return estimate ? "" : "a density function of your own";
  }

  double exponent() const { return size_exponent(static_cast<double>(neighborhood.dimension)); }

  std::vector<double> given_density(const MatrixView& X) const {
    require(density != nullptr, "This model's density function is missing. Hand it back with ",
            "with_density.");
    std::vector<double> values = density(X);
    require(std::ssize(values) == X.n_rows, "density returned ", values.size(), " values for ",
            X.n_rows, " rows. Return one for each row.");
    for (const double value : values) {
      require(std::isfinite(value) && value >= 0, "density returned ",
              std::isnan(value) ? "NaN" : text(value),
              ". Return finite, non-negative values: the density itself, not its logarithm.");
    }
    return values;
  }

  /// u(x)^p for each row, where u = f / sup f.
  std::vector<double> crowding(const MatrixView& X, Job& job) const {
    if (!estimate) {
      std::vector<double> values = given_density(X);
      for (double& value : values) value = std::pow(value / density_max, exponent());
      return values;
    }
    return estimated_crowding(*estimate, neighborhood.queries(X), false, job);
  }

  std::vector<double> estimated_crowding(const KernelDensity& kernels, const Queries& points,
                                         bool as_new, Job& job) const {
    std::vector<double> values = kernels.log_relative(points, as_new, job);
    for (double& value : values) value = std::exp(value * exponent());
    return values;
  }

  /// Calls use(first row, rows, their k) for ranges of rows small enough to bound the memory.
  template <class Use>
  void with_local_k(const MatrixView& X, Job& job, const Use& use) const {
    const Index n = neighborhood.n_rows();
    const double factor = k_scale * std::pow(static_cast<double>(n), exponent());
    // The caller's density is given a copy of the rows.
    const Index step = ceil_div(Index{1} << 20, estimate ? 4 : n_features);
    for (Index first = 0; first < X.n_rows; first += step) {
      const MatrixView rows = row_range(X, first, std::min(X.n_rows, first + step));
      std::vector<Index> ks;
      for (const double value : crowding(rows, job)) ks.push_back(local_size(factor * value, n));
      use(first, rows, ks);
    }
  }

  void predict_proba(const CheckedRows& all, double* proba, Job& job) const override {
    const auto classify = [&](Index first, const MatrixView& rows, const std::vector<Index>& ks) {
      const auto count_votes = [&](Index row, const Nearest& nearest, double* votes) {
        neighborhood.class_counts.count(nearest, std::span(&ks[row], 1), votes);
      };
      neighborhood.classify(
          rows, [&](Index row) { return ks[row]; }, std::ranges::max(ks), count_votes,
          proba + first * n_classes, job);
    };
    with_local_k(all.X, job, classify);
  }

  Record record() const override {
    Record record = start_record();
    record.set("k_scale", k_scale).set("density_max", density_max);
    if (estimate) record.set("kernel_density", estimate->record());
    return record;
  }

  double k_scale = 0;
  /// Either the estimate, or the given density and its supremum.
  std::optional<KernelDensity> estimate;
  Density density;
  double density_max = 0;
};

void fit_density(LocalModel& model, const MatrixView& X, const LocalNeighborsOptions& options,
                 Job& job) {
  const bool has_unlabeled = options.unlabeled && options.unlabeled->n_rows > 0;
  if (options.unlabeled) model.check_rows(*options.unlabeled, job, "X_unlabeled");
  if (!options.density) {
    model.estimate.emplace(model.neighborhood.scaled(has_unlabeled ? *options.unlabeled : X, job),
                           model.neighborhood.index.dimension(), job);
    return;
  }
  model.density = options.density;
  if (options.density_max) {
    model.density_max = *options.density_max;
    return;
  }
  model.density_max = std::ranges::max(model.given_density(X));
  if (has_unlabeled) {
    model.density_max =
        std::max(model.density_max, std::ranges::max(model.given_density(*options.unlabeled)));
  }
  require(model.density_max > 0, "density is 0 on every row given to fit. Check the function, or ",
          "multiply it by a constant if it underflows.");
}

/// The estimate at held-out rows only: on a large set they are a small part of it.
std::vector<double> held_out_crowding(const LocalModel& model, const MatrixView& X,
                                      const std::vector<Split>& splits, Job& job) {
  if (!model.estimate) return model.crowding(X, job);
  Rows rows;
  for (const Split& split : splits) append(rows, split.test);
  const std::vector<double> values =
      model.estimated_crowding(*model.estimate, model.neighborhood.index.queries(rows), true, job);
  std::vector<double> by_row(X.n_rows);
  for (std::size_t i = 0; i < rows.size(); ++i) by_row[rows[i]] = values[i];
  return by_row;
}

/// The grid runs from one neighbour at the mode to all of them; B is not rescaled afterwards.
double cross_validated_scale(LocalModel& model, const MatrixView& X, const Study& study,
                             const LocalNeighborsOptions& options, Job& job) {
  const Index n = study.n_rows();
  const double exponent = model.exponent();
  const double largest = largest_size(n, 1, exponent);
  std::vector<double> grid = make_grid(1, largest, n);
  for (double& scale : grid) scale /= std::pow(static_cast<double>(n), exponent);
  const Validation validation(model.neighborhood, study.with_copies_in(X, job), options.cv,
                              options.seed, local_size(largest, n));
  const std::vector<double> crowding = held_out_crowding(model, X, validation.splits(), job);
  const auto unit = [&](Index row, Index n_train) {
    return std::pow(static_cast<double>(n_train), exponent) * crowding[row];
  };
  const auto reach = [&](Index row, Index n_train) {
    return local_size(grid.back() * unit(row, n_train), n_train);
  };
  const auto count_votes = [&](const ClassCounts& class_counts, const Nearest& nearest, Index row,
                               Index n_train, double* votes, Index* sizes) {
    const std::span ks(sizes, grid.size());
    const double size = unit(row, n_train);
    std::ranges::transform(grid, ks.begin(),
                           [&](double scale) { return local_size(scale * size, n_train); });
    class_counts.count(nearest, ks, votes);
  };
  model.curve = validation.score(grid, reach, count_votes, job);
  return best_candidate(model.curve);
}

void require_positive(std::string_view name, std::optional<double> value) {
  require(!value || (std::isfinite(*value) && *value > 0), name, " is ", value.value_or(0),
          ". Give a positive, finite number.");
}

const LocalModel& local_model(const Model& model) { return static_cast<const LocalModel&>(model); }

}  // namespace

SharedModel read_local_neighbors(const Description& description, const Record& record) {
  auto model = std::make_shared<LocalModel>(description, record);
  model->k_scale = record.value<double>("k_scale");
  model->density_max = record.value<double>("density_max");
  if (record.has("kernel_density")) {
    model->estimate.emplace(record.child("kernel_density", "kernel_density"),
                            model->neighborhood.index.dimension());
  }
  return model;
}

}  // namespace detail

LocalNeighborsClassifier::LocalNeighborsClassifier(const Classifier& model)
    : NeighborsClassifier(model, detail::LocalModel::kKind) {}

LocalNeighborsClassifier LocalNeighborsClassifier::fit(const TrainingData& data,
                                                       const LocalNeighborsOptions& options,
                                                       const Execution& execution) {
  using namespace detail;
  require_positive("k_scale", options.k_scale);
  require_positive("density_max", options.density_max);
  Job job(execution);
  const Study study = study_of_classes(data, false, job);
  auto model = std::make_shared<LocalModel>(Description(data, study));
  model->neighborhood = Neighborhood(data.X, study, options.scaling, options.class_weight, job);
  fit_density(*model, data.X, options, job);
  model->k_scale = options.k_scale ? *options.k_scale
                                   : cross_validated_scale(*model, data.X, study, options, job);
  return LocalNeighborsClassifier(Classifier(model));
}

double LocalNeighborsClassifier::k_scale() const { return detail::local_model(model()).k_scale; }

std::vector<Index> LocalNeighborsClassifier::local_k(const MatrixView& X,
                                                     const Execution& execution) const {
  detail::Job job(execution);
  model().check_rows(X, job);
  std::vector<Index> result;
  detail::local_model(model()).with_local_k(
      X, job, [&](Index, const MatrixView&, const auto& ks) { detail::append(result, ks); });
  return result;
}

LocalNeighborsClassifier LocalNeighborsClassifier::with_density(Density density) const {
  auto copy = std::make_shared<detail::LocalModel>(detail::local_model(model()));
  detail::require(!copy->estimate,
                  "This model estimates its own density. Fit anew to give it one.");
  copy->density = std::move(density);
  return LocalNeighborsClassifier(Classifier(copy));
}

}  // namespace rpensemble
