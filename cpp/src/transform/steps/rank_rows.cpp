// Replaces each cell by its rank within its row, from 0 to 1. No change of depth or gain that acts
// on a whole row alters them. Cells are counted into many bins of about equal ratio, which is far
// quicker than sorting, and those of one bin share their ranks.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct RankRows : Step {
  RankRows(Index count, float least) : n_bins(count), floor(least) {}

  void apply(const FeatureRows& rows) const override {
    std::vector<std::int32_t> bins(rows.width);
    std::vector<std::int32_t> counts;
    const float unit = 0.5F / static_cast<float>(rows.width);
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      for (float& cell : row) cell = std::abs(cell) < floor ? 0 : cell;
      counts.assign(kernels::active().bin_by_ratio(row.data(), rows.width, n_bins, bins.data()), 0);
      for (const auto bin : bins) ++counts[bin];
      // Each count becomes twice its bin's mean rank.
      std::int32_t below = 0;
      for (auto& count : counts) below += std::exchange(count, 2 * below + count);
      std::ranges::transform(bins, row.begin(),
                             [&](auto bin) { return static_cast<float>(counts[bin]) * unit; });
    }
  }
  Record record() const override {
    return Record("rank_rows").set("n_bins", n_bins).set("floor", floor);
  }

  /// For either sign.
  Index n_bins;
  /// Smaller cells tie with 0, so that a trace of noise cannot rank the zeros of a row.
  float floor;
};

constexpr Index kFewestBins = 4096;
constexpr Index kMostBins = 32'768;

}  // namespace

SharedStep fit_rank_rows(const FeatureRows& rows, double /*setting*/, Job& /*job*/) {
  float least = std::numeric_limits<float>::max();
  for (const float cell : rows.row(0)) least = cell != 0 ? std::min(least, std::abs(cell)) : least;
  const bool has_zeros = std::ranges::count(rows.row(0), 0.0F) % rows.width > 0;
  return std::make_shared<RankRows>(std::clamp(4 * rows.width, kFewestBins, kMostBins),
                                    has_zeros ? least / 30 : 0);
}

SharedStep read_rank_rows(const Record& record, Index /*width*/) {
  return std::make_shared<RankRows>(record.between<Index>("n_bins", 2, Index{1} << 24),
                                    record.has("floor") ? record.value<float>("floor") : 0);
}

}  // namespace rpensemble::detail
