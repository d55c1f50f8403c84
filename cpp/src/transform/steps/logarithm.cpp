// asinh(x / knee): the logarithm of large values, and linear through zero. For counts the knee is
// a small count. Where there are negative values they show the size of the noise, and set the knee.
#include <algorithm>
#include <bit>

#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct Logarithm : Step {
  explicit Logarithm(float value) : knee(value) {}

  void apply(const FeatureRows& rows) const override {
    kernels::active().asinh(rows.values, std::ssize(rows.cells()), 1 / knee);
  }
  bool is_cellwise() const override { return true; }
  Record record() const override { return Record("logarithm").set("knee", knee); }

  float knee;
};

/// Of the sizes of the cells that `counts` accepts, to within a sixteenth of an octave; 0 if
/// under `least_share` of the cells count. The order of the cells does not matter.
template <class Counts>
float size_quantile(std::span<const float> cells, double share, double least_share,
                    const Counts& counts) {
  constexpr int kDroppedBits = 19;
  std::vector<Index> histogram(std::size_t{1} << (32 - kDroppedBits));
  for (const float cell : cells) ++histogram[std::bit_cast<std::uint32_t>(cell) >> kDroppedBits];
  const auto value_of = [](std::size_t bin) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bin << kDroppedBits));
  };
  const std::size_t n_sizes = histogram.size() / 2;
  std::vector<double> totals(n_sizes + 1);
  for (std::size_t size = 0; size < n_sizes; ++size) {
    totals[size + 1] = totals[size];
    for (const std::size_t bin : {size, size + n_sizes}) {
      if (counts(value_of(bin))) totals[size + 1] += static_cast<double>(histogram[bin]);
    }
  }
  if (totals.back() <= least_share * static_cast<double>(cells.size())) return 0;
  return value_of(std::ranges::upper_bound(totals, share * totals.back()) - totals.begin() - 1);
}

}  // namespace

SharedStep fit_logarithm(const FeatureRows& rows, double /*setting*/, Job& /*job*/) {
  float knee = size_quantile(rows.cells(), 0.5, 0.01, [](float x) { return x < 0; });
  if (knee == 0) knee = size_quantile(rows.cells(), 0.1, 0, [](float x) { return x > 0; });
  return std::make_shared<Logarithm>(std::max(knee, 1e-20F));
}

SharedStep read_logarithm(const Record& record, Index /*width*/) {
  return std::make_shared<Logarithm>(record.value<float>("knee"));
}

}  // namespace rpensemble::detail
