// Whether a table holds counts or intensities. It does if it has many columns of sizes, and
// dividing the rows by their depths makes hardly any of those noisier.
#include <cmath>
#include <map>
#include <set>

#include "algebra/gram.hpp"
#include "data/column_summary.hpp"
#include "data/depth.hpp"

namespace rpensemble::detail {
namespace {

/// In a shorter row, one column's change would pass for a change of depth.
constexpr Index kFewestColumns = 20;
constexpr Index kRowsCompared = 64;
/// A column is harmed if dividing makes its rows differ so many times as much, and exempt at the
/// second figure. Fewer pairs of rows than the third would show either by chance.
constexpr double kHarmed = 1.25;
constexpr double kExempt = 1.6;
constexpr double kFewestPairs = 16;
/// In a long row many columns may be mere background. In a short one they are of other kinds.
double most_share_harmed(Index n_columns) { return n_columns >= 100 ? 0.35 : 0.15; }

using Pairs = std::vector<std::pair<Index, Index>>;

/// Noise around a baseline may dip below 0, but not far.
bool holds_sizes(const MatrixView& X) {
  std::vector<double> shares;
  for (const Index row : evenly_below(X.n_rows, 5)) {
    std::array<double, 2> roots = {1e-300, 0};
    for_each_nonzero(X, row, [&](Index, double x) {
      if (!std::isnan(x)) roots[x < 0 ? 1 : 0] += std::sqrt(std::abs(x));
    });
    shares.push_back(roots[1] / roots[0]);
  }
  return median(shares) < 0.05;
}

/// Each row with the next of its level, or with the next few if there are few.
Pairs pair_up(const Rows& rows, std::span<const int> levels) {
  std::map<int, std::vector<Index>> earlier;
  Pairs pairs;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<Index>& others = earlier[levels[rows[i]]];
    for (Index back = 1;
         back <= std::min<Index>(kRowsCompared / std::ssize(rows), std::ssize(others)); ++back)
      pairs.emplace_back(others[others.size() - back], i);
    others.push_back(i);
  }
  return pairs;
}

/// About half the size of the log ratio, but at most 1.
double unlikeness(double a, double b) { return std::abs(a / 2 - b / 2) / (a / 2 + b / 2); }

/// How unlike a column's positive cells are in the pairs, before dividing and after.
struct Comparison {
  double before = 0;
  double after = 0;
  double n_pairs = 0;
  bool has_zeros = false;
  bool is_constant = false;
  double mean = 0;
};

std::vector<Comparison> compare_columns(const MatrixView& X, const Pairs& pairs,
                                        const std::vector<double>& depths, Job& job) {
  std::vector<Comparison> result(X.n_columns);
  const auto factors =
      collect(pairs, [&](auto at) { return depths[at.first] / depths[at.second]; });
  for_each_column(X, numbers_below(X.n_columns), job, [&](Index j, const Column& column) {
    std::array<double, kRowsCompared> cells = {};
    Comparison& found = result[j];
    found.is_constant = column.n_zeros == 0;
    found.has_zeros = column.n_zeros > 0;
    for (Index i = 0; i < std::ssize(column.values); ++i) {
      const double value = cells[column.rows != nullptr ? column.rows[i] : i] = column.values[i];
      found.has_zeros = found.has_zeros || value <= 0;
      found.is_constant = found.is_constant && value == column.values[0] && value != 0;
      found.mean += value > 0 ? ratio(value, X.n_rows) : 0;
    }
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double a = cells[pairs[i].first];
      const double b = cells[pairs[i].second];
      if (!(a > 0 && b > 0)) continue;
      found.before += unlikeness(a, b);
      found.after += unlikeness(a, b * factors[i]);
      ++found.n_pairs;
    }
  });
  return result;
}

bool have_one_sum(const MatrixView& X) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(std::min<Index>(X.n_rows, 8));
  for (Index row = 0; row < sums.size(); ++row)
    for_each_nonzero(X, row, [&](Index, double x) { sums[row] += std::isnan(x) ? 0 : x; });
  return sums.maxCoeff() < 1.0001 * sums.minCoeff();
}

/// What the values of some columns say: nothing if they are flags, codes or genotypes.
std::optional<DepthSign> sign_of_values(const MatrixView& X, bool are_counts, Job& job) {
  std::vector<double> n_distinct;
  for (Index j = 0; j < X.n_columns; ++j) {
    std::set<double> seen;
    for (Index row = 0; row < X.n_rows && seen.size() <= 5; ++row) {
      if (!std::isnan(X.at(row, j))) seen.insert(X.at(row, j));
    }
    n_distinct.push_back(static_cast<double>(seen.size()));
  }
  std::ranges::sort(n_distinct);
  if (n_distinct[n_distinct.size() * 4 / 5] <= std::min(5.0, ratio(X.n_rows, 2))) return {};
  if (are_counts) return DepthSign::counts;
  const auto summaries = summarise_columns(X, Scaling::standard, job);
  return are_skewed(collect(summaries, &ColumnSummary::skewness), X.n_rows) ? DepthSign::skewed
                                                                            : DepthSign::none;
}

}  // namespace

double size_of_a_read(const MatrixView& X, Index row, const Rows& exempt) {
  std::vector<double> cells;
  for_each_nonzero(X, row, [&](Index j, double x) {
    if (!std::isnan(x) && !std::ranges::binary_search(exempt, j)) cells.push_back(x);
  });
  const auto values = as_array(cells);
  if (cells.empty() || values.minCoeff() < 0) return 0;
  // Rescaled counts may be whole numbers too, so the larger units come first, unless cells are few.
  const double least = values.minCoeff();
  for (const double unit : {cells.size() < 10 ? 1 : least, least, least / 2, least / 3, 1.0}) {
    const auto is_whole = [=](double cell) {
      const double reads = cell / unit;
      return std::abs(reads - std::rint(reads)) < 5e-3 + 2e-6 * reads && reads > 0.5;
    };
    // Among very many reads any number would pass for whole.
    if (least < 1e5 * unit && std::ranges::all_of(cells, is_whole)) return unit;
  }
  return 0;
}

FoundDepth find_depth(const MatrixView& X, std::span<const int> levels, Index most_pools,
                      Job& job) {
  if (X.n_columns < kFewestColumns || !holds_sizes(X)) return {};
  Depth depth(X, {}, most_pools, job);
  const Rows rows = evenly_below(X.n_rows, kRowsCompared);
  const Pairs pairs = pair_up(rows, levels);
  if (std::ssize(depth.columns()) < kFewestColumns || pairs.empty()) return {};
  const auto depths = collect(rows, [&](Index row) { return depth.of(X, row); });
  const OwnedMatrix sample(X, rows);
  const std::vector<Comparison> columns = compare_columns(sample.view(), pairs, depths, job);

  std::vector<double> noises;
  double n_harmed = 0;
  double n_positive_in_row = 0;
  for (const Index j : depth.columns()) {
    const Comparison& column = columns[j];
    if (column.n_pairs == 0) continue;
    n_positive_in_row += std::sqrt(ratio(column.n_pairs, pairs.size()));
    noises.push_back(column.after / column.n_pairs);
    if (!column.has_zeros && column.n_pairs >= kFewestPairs)
      n_harmed += column.after > kHarmed * column.before ? 1 : 0;
  }
  if (ratio(n_harmed, depth.columns().size()) > most_share_harmed(X.n_columns)) return {};
  depth.set_exempt(numbers_where(X.n_columns, [&](Index j) {
    const Comparison& column = columns[j];
    // Small counts are mostly 1 at any depth, so with zeros only a flag is exempt.
    return column.is_constant ||
           (X.n_rows >= 20 && column.n_pairs >= kFewestPairs &&
            (column.has_zeros ? column.before == 0 : column.after > kExempt * column.before));
  }));

  Rows leading = depth.columns();
  std::ranges::stable_sort(leading, std::greater(), [&](Index j) { return columns[j].n_pairs; });
  leading.resize(std::min<std::size_t>(leading.size(), 64));
  std::ranges::sort(leading);
  std::vector<double> means = collect(columns, &Comparison::mean);
  std::erase(means, 0.0);
  if (means.empty()) return {};
  std::ranges::sort(means);
  auto reads = collect(evenly_below(X.n_rows, 3),
                       [&](Index row) { return size_of_a_read(X, row, depth.exempt()); });
  const bool are_counts =
      median(reads) > 0 && means[means.size() * 9 / 10] > 10 * means[means.size() / 10];
  const auto sign =
      sign_of_values(OwnedMatrix::of_columns(sample.view(), leading).view(), are_counts, job);
  if (!sign) return {};
  auto spreads =
      collect(pairs, [&](auto at) { return unlikeness(depths[at.first], depths[at.second]); });
  // Against what the columns' own noise would leave in a depth.
  const bool varies =
      median(spreads) > 2.2 * median(noises) / std::sqrt(n_positive_in_row) || have_one_sum(X);
  DepthSign strongest = *sign;
  if (varies && *sign < DepthSign::varying)
    strongest = *sign == DepthSign::skewed ? DepthSign::intensities : DepthSign::varying;
  if (strongest == DepthSign::none) return {};
  return {strongest, std::move(depth)};
}

}  // namespace rpensemble::detail
