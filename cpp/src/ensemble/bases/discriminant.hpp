// What LDA and QDA share.
#pragma once

#include "ensemble/bases/base.hpp"

namespace rpensemble::detail {

class DiscriminantBase : public Base {
 public:
  DiscriminantBase(const BaseSpec& spec, bool quadratic)
      : Base(spec),
        options_{spec.d, quadratic, static_cast<float>(spec.shrinkage), spec.least_degrees} {}

  bool needs_metric() const override { return options_.shrinkage > 0; }
  bool logarithmic() const override { return true; }

  /// In single precision, and again in double for the lanes that need it.
  Scores score(const Projected& rows, const SortedRows& sample, float* decisions,
               BaseScratch& scratch) const override;

 protected:
  /// Always in double precision.
  void fit_parameters(const float* z, const SortedRows& sample, float* parameters,
                      BaseScratch& scratch) const;
  void* kernel_scratch(BaseScratch& scratch) const;

 private:
  kernels::Discriminant options_;
};

}  // namespace rpensemble::detail
