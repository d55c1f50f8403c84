// Quadratic discriminant analysis.
#include "ensemble/bases/discriminant.hpp"
#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

class Qda : public DiscriminantBase {
 public:
  explicit Qda(const BaseSpec& spec) : DiscriminantBase(spec, true) {}

  ErrorEstimate default_error() const override { return ErrorEstimate::leave_one_out; }
  Index n_parameters(Index /*n_rows*/) const override {
    return spec().n_classes * (spec().d + 1) * (spec().d + 2) / 2;
  }
  double nanoseconds(Index n_rows) const override {
    return static_cast<double>(n_parameters(n_rows) + 20) / 50;
  }

  void fit(const float* z, const SortedRows& sample, FittedBatch& fitted,
           BaseScratch& scratch) const override {
    fit_parameters(z, sample, room(fitted.parameters, n_parameters(0) * lanes()), scratch);
  }

  void predict(const FittedBatch& fitted, const SortedRows& /*sample*/, const float* inputs,
               Index n, float* scores, BaseScratch& scratch) const override {
    kernels::active().quadratic_scores(fitted.parameters.data(), spec().d, spec().n_classes, inputs,
                                       n, scores, kernel_scratch(scratch));
  }
};

}  // namespace

extern const BaseKind kQda = {"qda", construct<Qda>};

}  // namespace rpensemble::detail
