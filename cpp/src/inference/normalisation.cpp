// Counts and intensities as the signature compares them: at one depth, and on a log scale.
#include <cmath>

#include "data/thinning.hpp"
#include "inference/f_tests.hpp"
#include "inference/level_depths.hpp"
#include "inference/signature.hpp"

namespace rpensemble::detail {
namespace {

/// Depths from the pools that do not differ between the levels. The others would move the depths of
/// a whole level, and every idle feature would then seem to have changed the other way.
std::vector<double> depths_from_idle_pools(const MatrixView& X, const Depth& depth,
                                           const Contrasts& contrasts, Job& job) {
  RowMatrix ratios(X.n_rows, depth.n_pools());
  const auto cost = 20.0 * static_cast<double>(ratios.size());
  job.for_each(X.n_rows, cost, [&](Index row, Index) {
    depth.ratios(X, row, std::span(&ratios(row, 0), ratios.cols()));
  });
  Rows idle = numbers_below(ratios.cols());
  std::vector<double> depths(X.n_rows);
  for (int round = 0;; ++round) {
    job.for_each(X.n_rows, cost, [&](Index row, Index) {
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

}  // namespace

std::optional<Normalised> normalise(const MatrixView& given, const Study& study,
                                    const SignatureOptions& options, Job& job) {
  if (!options.normalize.value_or(true)) return {};
  const std::optional<OwnedMatrix> cleared = as_measured(given, job);
  const MatrixView X = cleared ? cleared->view() : given;
  const Index most_pools = std::clamp<Index>((Index{1} << 22) / X.n_rows, 64, 2000);
  auto [sign, found] = find_depth(X, study.levels().of_row, most_pools, job);
  // Were skewed values enough, a rise in most features of one level would pass for its depth.
  if (sign < DepthSign::varying && !options.normalize) return {};
  const Depth depth = found ? *std::move(found) : Depth(X, {}, most_pools, job);
  require(depth.columns().size() > 1, "normalize needs at least two columns with positive values ",
          "that vary, but X has ", depth.columns().size(), ". Turn it off for such data.");
  const Study design =
      study.groups().empty() ? study : study.with_variances_in(depth.divide(X, job).view(), job);
  const Contrasts contrasts(design);
  Normalised result = {depths_from_idle_pools(X, depth, contrasts, job)};
  std::optional<OwnedMatrix> fewer;
  if (const auto shares = shares_to_keep(X, depth, result.depths, contrasts); !shares.empty())
    fewer = thin_rows(X, depth.exempt(), shares, job);
  const MatrixView rows = fewer ? fewer->view() : X;
  if (fewer) result.depths = depths_from_idle_pools(rows, depth, contrasts, job);

  // The logarithm turns linear near the least value that a typical row shows.
  std::vector<double> least = collect(evenly_below(X.n_rows, 16), [&](Index row) {
    double value = std::numeric_limits<double>::max();
    for_each_nonzero(rows, row, [&](Index, double x) {
      value = std::min(value, x > 0 ? x / result.depths[row] : value);
    });
    return value;
  });
  const double knee = upper_median(least);
  const auto to_logs = [&](Index row, std::span<double> cells) {
    for (double& cell : cells) cell = std::asinh(cell / result.depths[row] / knee);
  };
  result.X = OwnedMatrix::edited(rows, depth.exempt(), to_logs, job);
  return result;
}

}  // namespace rpensemble::detail
