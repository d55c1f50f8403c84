// The square root of the size of each cell, with its sign. It evens out the noise of counts.
#include <cmath>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct SquareRoot : Step {
  void apply(const FeatureRows& rows) const override {
    for (float& cell : rows.cells()) cell = std::copysign(std::sqrt(std::abs(cell)), cell);
  }
  bool is_cellwise() const override { return true; }
  Record record() const override { return Record("square_root"); }
};

}  // namespace

SharedStep fit_square_root(const FeatureRows& /*rows*/, double /*setting*/, Job& /*job*/) {
  return std::make_shared<SquareRoot>();
}

SharedStep read_square_root(const Record& /*record*/, Index /*width*/) {
  return std::make_shared<SquareRoot>();
}

}  // namespace rpensemble::detail
