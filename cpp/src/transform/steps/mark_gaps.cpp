// 1 for a missing value, and 0 for any other.
#include <cmath>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct MarkGaps : Step {
  void apply(const FeatureRows& rows) const override {
    for (float& cell : rows.cells()) cell = std::isnan(cell) ? 1 : 0;
  }
  bool is_cellwise() const override { return true; }
  Record record() const override { return Record("mark_gaps"); }
};

}  // namespace

SharedStep fit_mark_gaps(const FeatureRows& /*rows*/, double /*setting*/, Job& /*job*/) {
  return std::make_shared<MarkGaps>();
}

SharedStep read_mark_gaps(const Record& /*record*/, Index /*width*/) {
  return std::make_shared<MarkGaps>();
}

}  // namespace rpensemble::detail
