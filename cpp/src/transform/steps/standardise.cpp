// Centres each feature, and divides it by a power of its standard deviation. The setting is that
// power: 1 gives equal spreads, 0.5 is Pareto scaling, and 0 keeps the spreads in proportion. The
// mean square of all features becomes 1, and NaN becomes 0.
#include <cmath>

#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct Standardise : Step {
  Standardise(std::vector<float> centers, std::vector<float> factors)
      : center(std::move(centers)), factor(std::move(factors)) {}

  void apply(const FeatureRows& rows) const override {
    for (Index i = 0; i < rows.n_rows; ++i) {
      kernels::active().standardise(rows.row(i).data(), rows.width, center.data(), factor.data());
    }
  }
  Record record() const override {
    return Record("standardise").set("center", center).set("factor", factor);
  }

  std::vector<float> center;
  std::vector<float> factor;
};

}  // namespace

SharedStep fit_standardise(const FeatureRows& rows, double power, Job& job) {
  const auto n = static_cast<double>(rows.n_rows);
  std::vector<double> means(rows.width);
  std::vector<double> variances(rows.width);
  const auto measure = [&](Index begin, Index end, Index) {
    // Sums from the first row lose no digits to a large mean.
    const float* origin = rows.values;
    for (Index i = 1; i < rows.n_rows; ++i) {
      const float* row = rows.row(i).data();
      for (Index j = begin; j < end; ++j) {
        const double gap = row[j] - origin[j];
        means[j] += gap;
        variances[j] += gap * gap;
      }
    }
    for (Index j = begin; j < end; ++j) {
      variances[j] = variances[j] / n - means[j] * means[j] / (n * n);
      means[j] = origin[j] + means[j] / n;
      // What earlier steps left constant varies only by their rounding.
      if (!(variances[j] > 1e-13 * means[j] * means[j] + 1e-30)) variances[j] = 0;
    }
  };
  job.for_ranges(rows.width, 1024, static_cast<double>(rows.cells().size()) / 2, measure);

  std::vector<double> factors(rows.width, 1);
  double total = 1e-30;
  for (Index j = 0; j < rows.width; ++j) {
    if (power > 0) factors[j] = variances[j] > 0 ? std::pow(variances[j], -power / 2) : 0;
    total += variances[j] * factors[j] * factors[j];
  }
  for (double& factor : factors) factor *= std::sqrt(static_cast<double>(rows.width) / total);
  return std::make_shared<Standardise>(std::vector<float>(means.begin(), means.end()),
                                       std::vector<float>(factors.begin(), factors.end()));
}

SharedStep read_standardise(const Record& record, Index width) {
  return std::make_shared<Standardise>(record.list<float>("center", width),
                                       record.list<float>("factor", width));
}

}  // namespace rpensemble::detail
