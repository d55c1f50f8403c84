#include "inference/abundance.hpp"

#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "data/depth.hpp"

namespace rpensemble::detail {
namespace {

/// Columns are of like abundance within a band of at least so many. More bands would follow a trend
/// no better, and each adds noise.
constexpr Index kFewestInBand = 20;
constexpr Index kMostBands = 10;
constexpr Index kMostColumnsBanded = 2000;
constexpr double kLeastPrevalence = 0.8;

Index count_bands(Index n_columns) {
  return std::clamp<Index>(n_columns / kFewestInBand, 1, kMostBands);
}

/// The mean square of the z-scores, apart from those that stand out as true findings.
double inflation_of_window(const std::vector<double>& p_values) {
  // Of the chi-squared distribution with one degree of freedom: its median, and its mean up to 7.
  constexpr double kMedian = 0.4549;
  constexpr double kBound = 7;
  constexpr double kBoundedMean = 0.936;
  auto squares = collect(p_values, [](double p) {
    return std::pow(Eigen::numext::ndtri(std::clamp(p, 1e-100, 1.0) / 2), 2);
  });
  double inflation = std::max(median(squares) / kMedian, 1.0);
  for (int round = 0; round < 3; ++round) {
    const auto is_idle = (as_array(squares) < kBound * inflation).cast<double>().eval();
    inflation = std::max((is_idle * as_array(squares)).sum() / is_idle.sum() / kBoundedMean, 1.0);
  }
  return inflation;
}

/// A column's contrasts between the levels, and what they leave of it.
struct Parts {
  Parts(std::span<const double> by_row, const Contrasts& contrasts)
      : within(contrasts.terms(by_row)), between(contrasts.basis().transpose() * within) {
    within -= contrasts.basis() * between;
  }

  Eigen::VectorXd within;
  Eigen::VectorXd between;
};

/// How many times too large a column's statistic may be, by its own slope in the depth within the
/// levels. A slope that is trusted in full gives the analysis of covariance. It is trusted as far
/// as it is clear itself, or as its neighbours' statistics have an excess of variance to explain.
double inflation_from_slope(const Parts& column, const Parts& depth, double excess) {
  const double spread = depth.within.squaredNorm() + 1e-300;
  const double slope = column.within.dot(depth.within) / spread;
  const double error = std::sqrt(
      ratio((column.within - slope * depth.within).squaredNorm(), depth.within.size()) / spread);
  // What adjusting adds to the variance of a contrast.
  const double cost = depth.between.squaredNorm() / spread;
  const double trust = excess / (excess + cost + 1e-300);
  const double share =
      slope * depth.between.dot(column.between) / (column.between.squaredNorm() + 1e-300);
  if (!(share > 0)) return 1 + trust * cost;
  // A chance slope has to cost little power, so it loses half a standard error, and its variance
  // counts only past two.
  const double left = 1 - share * std::max(trust, 1 - error / 2 / std::abs(slope));
  const double clarity = std::max(trust, 1 - std::pow(2 * error / slope, 2));
  return (1 + clarity * cost) / std::pow(std::max(left, 1e-3), 2);
}

/// For each column, the larger inflation of the two windows of like abundance around it.
Eigen::ArrayXd inflations_by_abundance(const Eigen::ArrayXd& p_values, const Rows& order) {
  const Index p = p_values.size();
  const Index n_steps = std::max<Index>(count_bands(p), 2);
  Eigen::ArrayXd inflations = Eigen::ArrayXd::Ones(p);
  for (Index step = 0; step + 1 < n_steps; ++step) {
    const std::span window(order.begin() + step * p / n_steps,
                           order.begin() + (step + 2) * p / n_steps);
    const double inflation =
        inflation_of_window(collect(window, [&](Index j) { return p_values[j]; }));
    for (const Index j : window) inflations[j] = std::max(inflations[j], inflation);
  }
  return inflations;
}

}  // namespace

Abundance::Abundance(std::span<const double> cells) {
  const auto values = as_array(cells);
  const Index n_known = std::max<Index>((!values.isNaN()).count(), 1);
  prevalence = ratio((values > 0).count(), values.size());
  size = std::pow(ratio((values > 0).select(values, 0).sqrt().sum(), n_known), 2);
}

std::vector<double> depths_from_idle_pools(const RowMatrix& ratios, const Contrasts& contrasts,
                                           Job& job) {
  const auto cost = 20.0 * static_cast<double>(ratios.size());
  Rows idle = numbers_below(ratios.cols());
  std::vector<double> depths(ratios.rows());
  for (int round = 0;; ++round) {
    job.for_each(ratios.rows(), cost, [&](Index row, Index) {
      auto own = collect(idle, [&](Index pool) { return ratios(row, pool); });
      depths[row] = Depth::middle(own);
    });
    if (round == 4) return depths;
    std::vector<double> p_values(ratios.cols());
    job.for_each(ratios.cols(), cost, [&](Index pool, Index) {
      // In roots, as the depths are.
      const Eigen::ArrayXd roots = (ratios.col(pool).array() / as_array(depths)).sqrt();
      const Eigen::ArrayXd bounded = (roots > 3).select(3, roots);
      p_values[pool] =
          f_test(contrasts.fit(std::span(bounded.data(), depths.size())), contrasts.count());
    });
    std::vector<double> sorted = p_values;
    const double least = std::min(0.05, median(sorted));
    idle = numbers_where(ratios.cols(), [&](Index pool) { return p_values[pool] >= least; });
  }
}

OwnedMatrix divide_by_abundance(const OwnedMatrix& table, const Rows& exempt,
                                const Contrasts& contrasts, Job& job) {
  const MatrixView X = table.view();
  std::vector<Abundance> abundances(X.n_columns);
  for_each_column(X, numbers_below(X.n_columns), job, [&](Index j, const Column& column) {
    abundances[j] = Abundance(all_cells(column, X.n_rows));
  });
  Rows order = numbers_where(X.n_columns, [&](Index j) {
    return abundances[j].prevalence >= kLeastPrevalence && !std::ranges::binary_search(exempt, j);
  });
  const Index n_bands = count_bands(std::ssize(order));
  if (n_bands == 1) return table;
  const auto log_size = [&](Index j) { return std::log(abundances[j].size); };
  std::ranges::stable_sort(order, {}, log_size);
  order = collect(evenly_below(std::ssize(order), kMostColumnsBanded),
                  [&](Index i) { return order[i]; });

  std::vector<double> centres;
  RowMatrix log_depths(X.n_rows, n_bands);
  for (Index band = 0; band < n_bands; ++band) {
    const Rows columns(order.begin() + band * std::ssize(order) / n_bands,
                       order.begin() + (band + 1) * std::ssize(order) / n_bands);
    const auto cell = [&](Index row, Index i) {
      return std::max(X.at(row, columns[i]), 0.0) / abundances[columns[i]].size;
    };
    const RowMatrix ratios = RowMatrix::NullaryExpr(X.n_rows, std::ssize(columns), cell);
    log_depths.col(band) = as_array(depths_from_idle_pools(ratios, contrasts, job)).log();
    centres.push_back(log_size(columns[columns.size() / 2]));
  }
  // A column's place among the bands, up to half a band past either end.
  const auto places = collect(numbers_below(X.n_columns), [&](Index j) {
    const Index band = std::upper_bound(&centres[1], &centres.back(), log_size(j)) - &centres[1];
    const double way = (log_size(j) - centres[band]) / (centres[band + 1] - centres[band] + 1e-9);
    return std::pair(band, std::clamp(way, -0.5, 1.5));
  });
  const auto divide = [&](Index row, std::span<double> cells) {
    for (Index i = 0; i < std::ssize(cells); ++i) {
      const auto [band, way] = places[column_of(X, row, i)];
      cells[i] *= std::exp(-std::lerp(log_depths(row, band), log_depths(row, band + 1), way));
    }
  };
  return OwnedMatrix::edited(X, exempt, divide, job);
}

Eigen::ArrayXd find_inflations(const Resampling::Tests& tests, std::span<const float> columns,
                               const std::vector<Abundance>& abundances,
                               const Confounder& confounder, const Contrasts& contrasts, Job& job) {
  const Index p = std::ssize(abundances);
  Rows order = numbers_below(p);
  std::ranges::stable_sort(order, {},
                           [&](Index j) { return abundances[j].size * abundances[j].prevalence; });
  const Eigen::ArrayXd p_values = as_array(tests.p_values);
  Eigen::ArrayXd inflations = inflations_by_abundance(p_values, order);
  const Index n = std::ssize(confounder.log_depths);
  const Parts depth(confounder.log_depths, contrasts);
  job.for_each(p, 10.0 * static_cast<double>(n * p), [&](Index j, Index) {
    const std::vector<double> column(&columns[j * n], &columns[j * n] + n);
    inflations[j] = inflation_from_slope(Parts(column, contrasts), depth, inflations[j] - 1);
  });
  if (confounder.is_clear)
    inflations *= inflations_by_abundance(p_values.pow(1 / inflations), order);
  return inflations;
}

void deflate(Resampling::Tests& tests, const Eigen::ArrayXd& inflations) {
  for (Index j = 0; j < inflations.size(); ++j) {
    tests.p_values[j] = std::pow(tests.p_values[j], 1 / inflations[j]);
    Eigen::ArrayXf::Map(&tests.on_halves[j * Resampling::kHalfSamples], Resampling::kHalfSamples) /=
        static_cast<float>(inflations[j]);
  }
}

}  // namespace rpensemble::detail
