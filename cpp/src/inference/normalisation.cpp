// Counts and intensities as the signature compares them: at one depth, and on a log scale.
#include <cmath>

#include "data/thinning.hpp"
#include "inference/abundance.hpp"
#include "inference/level_depths.hpp"
#include "inference/signature.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> find_depths(const MatrixView& X, const Depth& depth, const Contrasts& contrasts,
                                Job& job) {
  RowMatrix ratios(X.n_rows, depth.n_pools());
  const auto cost = 20.0 * static_cast<double>(ratios.size());
  job.for_each(X.n_rows, cost, [&](Index row, Index) {
    depth.ratios(X, row, std::span(&ratios(row, 0), ratios.cols()));
  });
  return depths_from_idle_pools(ratios, contrasts, job);
}

Confounder as_confounder(const std::vector<double>& depths, bool is_clear) {
  return {collect(depths, [](double x) { return std::log(x); }), is_clear};
}

/// Rows that were rescaled still show their depth in how many columns they detect.
Confounder by_detection(const MatrixView& X, const Contrasts& contrasts) {
  std::vector<double> n_detected(X.n_rows, 1);
  for (Index row = 0; row < X.n_rows; ++row)
    for_each_nonzero(X, row, [&](Index, double x) { n_detected[row] += x > 0 ? 1 : 0; });
  return as_confounder(n_detected, LevelDepths(n_detected, contrasts).p_value < 0.01);
}

Confounder find_confounder(const MatrixView& X, const std::vector<double>& depths,
                           const Contrasts& contrasts) {
  if (LevelDepths(depths, contrasts).differ()) return as_confounder(depths, true);
  Confounder detected = by_detection(X, contrasts);
  return detected.is_clear ? detected : as_confounder(depths, false);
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
  const auto has_depth = [&](DepthSign strength) {
    return strength >= DepthSign::varying ||
           (strength == DepthSign::skewed && by_detection(X, Contrasts(study)).is_clear);
  };
  if (!options.normalize && !has_depth(sign)) return {};
  const Depth depth = found ? *std::move(found) : Depth(X, {}, most_pools, job);
  require(depth.columns().size() > 1, "normalize needs at least two columns with positive values ",
          "that vary, but X has ", depth.columns().size(), ". Turn it off for such data.");
  const Study design =
      study.groups().empty() ? study : study.with_variances_in(depth.divide(X, job).view(), job);
  const Contrasts contrasts(design);
  Normalised result = {find_depths(X, depth, contrasts, job)};
  // Thinning settles it for counts.
  if (sizes_of_reads(X, depth.exempt())[0] == 0)
    result.confounder = find_confounder(X, result.depths, contrasts);
  std::optional<OwnedMatrix> fewer;
  if (const auto shares = shares_to_keep(X, depth, result.depths, contrasts); !shares.empty())
    fewer = thin_rows(X, depth.exempt(), shares, job);
  const MatrixView rows = fewer ? fewer->view() : X;
  if (fewer) result.depths = find_depths(rows, depth, contrasts, job);

  // The logarithm turns linear near the least value that a typical row shows.
  std::vector<double> least = collect(evenly_below(X.n_rows, 16), [&](Index row) {
    double value = std::numeric_limits<double>::max();
    for_each_nonzero(rows, row, [&](Index, double x) {
      value = std::min(value, x > 0 ? x / result.depths[row] : value);
    });
    return value;
  });
  const double knee = upper_median(least);
  const auto divide = [&](Index row, std::span<double> cells) {
    for (double& cell : cells) cell = cell / result.depths[row] / knee;
  };
  const auto to_logs = [](Index, std::span<double> cells) {
    for (double& cell : cells) cell = std::asinh(cell);
  };
  const auto both = [&](Index row, std::span<double> cells) {
    divide(row, cells);
    if (!result.confounder.is_clear) to_logs(row, cells);
  };
  result.X = OwnedMatrix::edited(rows, depth.exempt(), both, job);
  if (result.confounder.is_clear) {
    const OwnedMatrix even = divide_by_abundance(result.X, depth.exempt(), contrasts, job);
    result.X = OwnedMatrix::edited(even.view(), depth.exempt(), to_logs, job);
  }
  return result;
}

}  // namespace rpensemble::detail
