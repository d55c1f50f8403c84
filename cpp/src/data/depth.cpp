#include "data/depth.hpp"

#include <cmath>

#include "data/columns.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kMostTypicalRows = 128;
/// A column stands alone if this share of its cells is positive. A pool has to expect three.
constexpr double kDense = 0.9;
constexpr double kPositivesOfPool = 3;
/// With so many that stand alone there are no pools, whose zeros depend on the depth.
constexpr Index kEnoughDense = 50;
/// No ratio counts for more than so many times the upper quartile.
constexpr double kMostRatio = 4;

struct ColumnProfile {
  double prevalence = 0;
  double typical = 0;
  /// Arbitrary, but blind to the column's unit and place. Copies of a column share it.
  double fingerprint = 0;
};

/// Constant columns have no prevalence.
std::vector<ColumnProfile> profile_columns(const MatrixView& X, Job& job) {
  std::vector<ColumnProfile> profiles(X.n_columns);
  const auto weights = collect(numbers_below(X.n_rows), [](Key i) { return Random(i).uniform(); });
  for_each_column(X, numbers_below(X.n_columns), job, [&](Index j, const Column& column) {
    double n_positive = 0;
    double roots = 0;
    double weighted = 0;
    auto n = static_cast<double>(X.n_rows);
    bool varies = column.n_zeros > 0;
    for (Index i = 0; i < std::ssize(column.values); ++i) {
      const double value = column.values[i];
      const double root = std::sqrt(value > 0 ? value : 0);
      n -= std::isnan(value) ? 1 : 0;
      n_positive += value > 0 ? 1 : 0;
      roots += root;
      weighted += root * weights[column.rows != nullptr ? column.rows[i] : i];
      varies = varies || value != column.values[0];
    }
    if (varies && roots > 0)
      profiles[j] = {ratio(n_positive, X.n_rows), roots / n * (roots / n), weighted / roots};
  });
  return profiles;
}

}  // namespace

Depth::Depth(const MatrixView& X, Rows exempt, Index most_pools, Job& job)
    : exempt_(std::move(exempt)) {
  const bool is_sampled = X.n_rows > kMostTypicalRows;
  const OwnedMatrix sample(X, is_sampled ? evenly_below(X.n_rows, kMostTypicalRows) : Rows());
  const MatrixView rows = is_sampled ? sample.view() : X;
  std::vector<ColumnProfile> profiles = profile_columns(rows, job);
  for (const Index j : exempt_) profiles[j] = {};
  Rows order = numbers_where(X.n_columns, [&](Index j) { return profiles[j].typical > 0; });
  std::ranges::sort(order, {}, [&](Index j) {
    return std::tuple(-profiles[j].prevalence, profiles[j].fingerprint, j);
  });
  const auto copies = std::ranges::unique(order, [&](Index a, Index b) {
    return std::abs(profiles[a].fingerprint - profiles[b].fingerprint) < 1e-12;
  });
  order.erase(copies.begin(), copies.end());
  // The fingerprints at either end belong to the most uneven columns, so they are taken evenly.
  const Index n_dense =
      std::ranges::count_if(order, [&](Index j) { return profiles[j].prevalence >= kDense; });
  if (n_dense >= std::min(most_pools, kEnoughDense))
    order = collect(evenly_below(n_dense, most_pools), [&](Index i) { return order[i]; });

  std::vector<std::pair<std::int32_t, std::int32_t>> members;
  double positives = 0;
  for (std::int32_t pool = 0; const auto j : order) {
    members.emplace_back(j, pool);
    positives += profiles[j].prevalence;
    if (profiles[j].prevalence < kDense && positives < kPositivesOfPool) continue;
    positives = 0;
    if (++pool == most_pools) break;
  }
  std::ranges::sort(members);
  for (const auto& [j, pool] : members) {
    columns_.push_back(j);
    pools_.push_back(pool);
    typical_.push_back(profiles[j].typical);
  }
  add_up_pools();

  // One wild cell can spoil a mean, so each pool's median ratio is brought to 1.
  std::vector<std::vector<double>> by_pool(n_pools());
  std::vector<double> found(n_pools());
  for (const Index row : evenly_below(rows.n_rows, 32)) {
    ratios(rows, row, found);
    std::vector<double> reordered = found;
    const double depth = middle(reordered);
    for (Index pool = 0; pool < n_pools(); ++pool) {
      if (found[pool] > 0) by_pool[pool].push_back(found[pool] / depth);
    }
  }
  std::ranges::transform(by_pool, found.begin(), median);
  for (std::size_t i = 0; i < columns_.size(); ++i)
    typical_[i] *= std::isnormal(found[pools_[i]]) ? found[pools_[i]] : 1;
  add_up_pools();
}

Depth::Depth(const Record& record, Index n_columns)
    : columns_(record.list<std::int32_t>("columns")),
      pools_(record.list<std::int32_t>("pools", std::ssize(columns_))),
      typical_(record.list<double>("typical", std::ssize(columns_))),
      exempt_(record.list<std::int32_t>("exempt")) {
  require_stored(all_below(columns_, n_columns) && is_ascending(columns_) &&
                     all_below(pools_, std::ssize(pools_)) && all_below(exempt_, n_columns) &&
                     is_ascending(exempt_),
                 "depth");
  add_up_pools();
}

Record Depth::record() const {
  Record record("depth");
  record.set("columns", columns_).set("pools", pools_).set("typical", typical_);
  return record.set("exempt", exempt_);
}

void Depth::add_up_pools() {
  totals_.assign(pools_.empty() ? 0 : std::ranges::max(pools_) + 1, 0);
  for (std::size_t i = 0; i < pools_.size(); ++i) totals_[pools_[i]] += typical_[i];
}

void Depth::ratios(const MatrixView& X, Index row, std::span<double> out) const {
  std::vector<double> expected = totals_;
  std::ranges::fill(out, 0);
  const auto add = [&](Index i, double value) {
    out[pools_[i]] += value > 0 ? value : 0;
    expected[pools_[i]] -= std::isnan(value) ? typical_[i] : 0;
  };
  if (X.is_sparse()) {
    for_each_nonzero(X, row, [&](Index j, double value) {
      const Index i = place_among(columns_, j);
      if (i < std::ssize(columns_) && columns_[i] == j) add(i, value);
    });
  } else {
    for (Index i = 0; i < std::ssize(columns_); ++i) add(i, X.at(row, columns_[i]));
  }
  for (Index pool = 0; pool < n_pools(); ++pool)
    out[pool] = expected[pool] > 1e-9 * totals_[pool] ? out[pool] / expected[pool] : std::nan("");
}

// The mean of the roots is nearly as efficient as that of the logarithms, and takes zeros.
double Depth::middle(std::span<double> ratios) {
  ratios = ratios.first(std::ranges::partition(ratios, [](double x) { return x >= 0; }).begin() -
                        ratios.begin());
  if (ratios.empty()) return 1;
  const auto quartile = ratios.begin() + 3 * (std::ssize(ratios) - 1) / 4;
  std::ranges::nth_element(ratios, quartile);
  const double most = *quartile > 0 ? kMostRatio * *quartile : std::ranges::max(ratios);
  double roots = 0;
  for (const double value : ratios) roots += std::sqrt(std::min(value, most));
  const double depth = ratio(roots, ratios.size()) * ratio(roots, ratios.size());
  return std::isnormal(depth) ? depth : 1;
}

double Depth::of(const MatrixView& X, Index row) const {
  std::vector<double> found(n_pools());
  ratios(X, row, found);
  return middle(found);
}

std::vector<double> Depth::of_all(const MatrixView& X) const {
  return collect(numbers_below(X.n_rows), [&](Index row) { return of(X, row); });
}

OwnedMatrix Depth::divide(const MatrixView& X, Job& job) const {
  const auto divide_row = [&](Index row, std::span<double> cells) {
    const double factor = 1 / of(X, row);
    for (double& cell : cells) cell *= factor;
  };
  return OwnedMatrix::edited(X, exempt_, divide_row, job);
}

}  // namespace rpensemble::detail
