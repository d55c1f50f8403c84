// Takes from each row its own mean. After a logarithm, that is the centred log ratio. A setting of
// 1 also divides by the row's standard deviation: the standard normal variate of spectroscopy.
#include <algorithm>
#include <cmath>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

/// In short runs of floats, whose totals are added as doubles.
template <class Term>
double sum_over(std::span<const float> row, const Term& term) {
  constexpr Index kRun = 256;
  double total = 0;
  for (Index first = 0; first < std::ssize(row); first += kRun) {
    const Index end = std::min<Index>(std::ssize(row), first + kRun);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index j = first; j < end; ++j) sum += term(row[j]);
    total += sum;
  }
  return total;
}

struct CentreRows : Step {
  explicit CentreRows(bool also_rescales) : rescales(also_rescales) {}

  void apply(const FeatureRows& rows) const override {
    const auto width = static_cast<double>(rows.width);
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      const auto mean = static_cast<float>(sum_over(row, [](float x) { return x; }) / width);
      const auto square = [=](float x) { return (x - mean) * (x - mean); };
      const auto factor =
          static_cast<float>(rescales ? 1 / std::sqrt(sum_over(row, square) / width + 1e-30) : 1);
      for (float& cell : row) cell = (cell - mean) * factor;
    }
  }
  Record record() const override { return Record("centre_rows").set("rescales", rescales); }

  bool rescales;
};

}  // namespace

SharedStep fit_centre_rows(const FeatureRows& /*rows*/, double setting, Job& /*job*/) {
  return std::make_shared<CentreRows>(setting > 0);
}

SharedStep read_centre_rows(const Record& record, Index /*width*/) {
  return std::make_shared<CentreRows>(record.between("rescales", false, true));
}

}  // namespace rpensemble::detail
