// Counts and intensities as the signature compares them: at one depth, and on a log scale.
#include <cmath>

#include "data/depth.hpp"
#include "inference/f_tests.hpp"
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

double draw_binomial(double n, double chance, Random& random) {
  if (n > 40) {
    const double drawn = n * chance + std::sqrt(n * chance * (1 - chance)) * random.normal();
    return std::clamp(std::round(drawn), 0.0, n);
  }
  double count = 0;
  for (int i = 0; i < static_cast<int>(std::lround(n)); ++i)
    count += random.uniform() < chance ? 1 : 0;
  return count;
}

/// No division makes a deep row like a shallow one, which is noisier and has more zeros. So where
/// the levels differ in depth, the deeper ones are measured anew at the depth of the shallowest.
/// Counts lose reads at random, and intensities lose what falls under their column's least value.
std::optional<OwnedMatrix> thinned(const MatrixView& X, const Depth& depth,
                                   const std::vector<double>& depths, const Contrasts& contrasts,
                                   Key seed, Job& job) {
  const auto reads = collect(numbers_below(X.n_rows),
                             [&](Index row) { return size_of_a_read(X, row, depth.exempt()); });
  std::vector<double> sorted = reads;
  const bool are_counts = upper_median(sorted) > 0;
  const double usual = upper_median(sorted);
  // A row whose least count is large hides its unit, and is then among the deepest.
  const double finest =
      std::ranges::min(collect(reads, [&](double x) { return x > 0 ? x : usual; }));
  const auto unit_of = [&](Index row) {
    return !are_counts ? 1 : reads[row] > 0 ? reads[row] : finest;
  };
  const auto logs = collect(numbers_below(X.n_rows),
                            [&](Index row) { return std::log(depths[row] / unit_of(row)); });
  if (f_test(contrasts.fit(logs), contrasts.count()) > 0.05) return {};
  Eigen::ArrayXd kept = contrasts.effects(logs);
  kept = kept.isNaN().select(1, (kept.minCoeff<Eigen::PropagateNumbers>() - kept).exp());

  if (kept.minCoeff() > 0.9) return {};

  // Of each column: its least value, and what stands for a smaller one, if anything does.
  std::vector<std::pair<double, std::optional<double>>> limits(are_counts ? 0 : X.n_columns);
  for_each_column(X, numbers_below(std::ssize(limits)), job, [&](Index j, const Column& column) {
    auto& [least, absent] = limits[j] = {std::numeric_limits<double>::infinity(), {}};
    if (column.n_zeros > 0) absent = 0;
    for (const double value : column.values) {
      least = value != 0 && value < least ? value : least;
      if (value == 0 || std::isnan(value)) absent = value;
    }
  });
  const auto thin = [&](Index row, std::span<double> cells) {
    const double share = kept[contrasts.study().levels().of_row[row]];
    for (Index i = 0; i < std::ssize(cells); ++i) {
      double& cell = cells[i];
      const Index j = X.is_sparse() ? X.column_indices[X.row_starts[row] + i] : i;
      if (!(cell > 0) || share == 1) continue;
      if (are_counts) {
        Random random(derive(seed, Stream::thinning, row, j));
        cell = draw_binomial(cell / unit_of(row), share, random) * unit_of(row) / share;
      } else if (cell * share < limits[j].first) {
        cell = limits[j].second.value_or(cell);
      }
    }
  };
  return OwnedMatrix::edited(X, depth.exempt(), thin, job);
}

}  // namespace

std::optional<Normalised> normalise(const MatrixView& X, const Study& study,
                                    const SignatureOptions& options, Job& job) {
  if (!options.normalize.value_or(true)) return {};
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
  const auto fewer = thinned(X, depth, result.depths, contrasts, options.seed, job);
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
