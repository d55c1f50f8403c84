// Replaces each cell by its rank within its row, from 0 to 1. No change of depth or gain that acts
// on a whole row alters them. Cells are counted into many bins of about equal ratio, which is far
// quicker than sorting, and those of one bin share their ranks.
#include <algorithm>
#include <utility>

#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct RankRows : Step {
  explicit RankRows(Index count) : n_bins(count) {}

  void apply(const FeatureRows& rows) const override {
    std::vector<std::int32_t> bins(rows.width);
    std::vector<std::int32_t> counts;
    const float unit = 0.5F / static_cast<float>(rows.width);
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      counts.assign(kernels::active().bin_by_ratio(row.data(), rows.width, n_bins, bins.data()), 0);
      for (const auto bin : bins) ++counts[bin];
      // Each count becomes twice its bin's mean rank.
      std::int32_t below = 0;
      for (auto& count : counts) below += std::exchange(count, 2 * below + count);
      std::ranges::transform(bins, row.begin(),
                             [&](auto bin) { return static_cast<float>(counts[bin]) * unit; });
    }
  }
  Record record() const override { return Record("rank_rows").set("n_bins", n_bins); }

  /// For either sign.
  Index n_bins;
};

constexpr Index kFewestBins = 4096;
constexpr Index kMostBins = 32'768;

}  // namespace

SharedStep fit_rank_rows(const FeatureRows& rows, double /*setting*/, Job& /*job*/) {
  return std::make_shared<RankRows>(std::clamp(4 * rows.width, kFewestBins, kMostBins));
}

SharedStep read_rank_rows(const Record& record, Index /*width*/) {
  return std::make_shared<RankRows>(record.between<Index>("n_bins", 2, Index{1} << 24));
}

}  // namespace rpensemble::detail
