// Scales each row to a mean square of 1, which leaves only its direction.
#include <algorithm>
#include <array>
#include <cmath>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct UnitLength : Step {
  void apply(const FeatureRows& rows) const override {
    // Each row is summed in order, on which saved models depend. Several at once hide the latency.
    constexpr Index kRows = 4;
    for (Index first = 0; first < rows.n_rows; first += kRows) {
      std::array<const float*, kRows> values = {};
      std::array<float, kRows> sums = {1e-12F, 1e-12F, 1e-12F, 1e-12F};
      for (Index i = 0; i < kRows; ++i)
        values[i] = rows.row(std::min(first + i, rows.n_rows - 1)).data();
      for (Index j = 0; j < rows.width; ++j) {
        for (Index i = 0; i < kRows; ++i) sums[i] += values[i][j] * values[i][j];
      }
      for (Index i = 0; i < std::min(kRows, rows.n_rows - first); ++i) {
        const float factor = std::sqrt(static_cast<float>(rows.width) / sums[i]);
        for (float& cell : rows.row(first + i)) cell *= factor;
      }
    }
  }
  Record record() const override { return Record("unit_length"); }
};

}  // namespace

SharedStep fit_unit_length(const FeatureRows& /*rows*/, double /*setting*/, Job& /*job*/) {
  return std::make_shared<UnitLength>();
}

SharedStep read_unit_length(const Record& /*record*/, Index /*width*/) {
  return std::make_shared<UnitLength>();
}

}  // namespace rpensemble::detail
