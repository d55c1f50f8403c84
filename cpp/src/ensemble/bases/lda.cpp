// Linear discriminant analysis. Its slopes become the member's map where that leaves fewer
// columns, so that a two-class member projects new rows onto a single direction.
#include <algorithm>

#include "ensemble/bases/discriminant.hpp"
#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

class Lda : public DiscriminantBase {
 public:
  explicit Lda(const BaseSpec& spec)
      : DiscriminantBase(spec, false),
        n_contrasts_(spec.n_classes - 1),
        n_kept_slopes_(n_contrasts_ < spec.d ? 0 : spec.d * n_contrasts_) {}

  ErrorEstimate default_error() const override { return ErrorEstimate::resubstitution; }
  bool linear() const override { return true; }
  Index n_inputs() const override { return std::min(spec().d, n_contrasts_); }
  Index n_parameters(Index /*n_rows*/) const override { return n_kept_slopes_ + n_contrasts_; }
  double nanoseconds(Index /*n_rows*/) const override {
    return static_cast<double>(spec().d * (spec().d + spec().n_classes) + 20) / 100;
  }

  void fit(const float* z, const SortedRows& sample, FittedBatch& fitted,
           BaseScratch& scratch) const override {
    float* slopes = lane_room(scratch.floats, spec().d + 1, n_contrasts_);
    fit_parameters(z, sample, slopes, scratch);
    float* intercepts = slopes + spec().d * n_contrasts_ * lanes();
    float* kept = intercepts - n_kept_slopes_ * lanes();
    fitted.map.assign(slopes, kept);
    fitted.parameters.assign(kept, intercepts + n_contrasts_ * lanes());
  }

  void predict(const FittedBatch& fitted, const SortedRows& /*sample*/, const float* inputs,
               Index n, float* scores, BaseScratch& scratch) const override {
    const kernels::Table& kernel = kernels::active();
    if (n_kept_slopes_ > 0) {
      float* products = lane_room(scratch.floats, n, n_contrasts_);
      kernel.mix(inputs, n, spec().d, fitted.parameters.data(), n_contrasts_, products);
      inputs = products;
    }
    kernel.linear_scores(&fitted.parameters[n_kept_slopes_ * kernel.lanes], spec().n_classes,
                         inputs, n, scores);
  }

 private:
  Index n_contrasts_;
  Index n_kept_slopes_;
};

}  // namespace

extern const BaseKind kLda = {"lda", construct<Lda>};

}  // namespace rpensemble::detail
