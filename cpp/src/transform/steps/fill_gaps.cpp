// Puts a quantile of each feature in its gaps. The setting says which: 0.5 is the median, and 0
// the least value, for gaps that may mean "below the limit of detection".
#include <cmath>

#include "data/columns.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct FillGaps : Step {
  explicit FillGaps(std::vector<float> fills) : values(std::move(fills)) {}

  void apply(const FeatureRows& rows) const override {
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      for (Index j = 0; j < rows.width; ++j) {
        const float fill = values[j];
        row[j] = std::isnan(row[j]) ? fill : row[j];
      }
    }
  }
  Record record() const override { return Record("fill_gaps").set("values", values); }

  std::vector<float> values;
};

}  // namespace

SharedStep fit_fill_gaps(const FeatureRows& rows, double share, Job& job) {
  std::vector<float> values(rows.width);
  const auto measure = [&](Index j, const Column& sorted) {
    values[j] = static_cast<float>(quantile(sorted, share));
  };
  for_each_sorted_column(rows.view(), numbers_below(rows.width), job, measure);
  return std::make_shared<FillGaps>(std::move(values));
}

SharedStep read_fill_gaps(const Record& record, Index width) {
  return std::make_shared<FillGaps>(record.list<float>("values", width));
}

}  // namespace rpensemble::detail
