#include "ensemble/bases/discriminant.hpp"

#include "ensemble/projection/lane_buffer.hpp"

namespace rpensemble::detail {

void* DiscriminantBase::kernel_scratch(BaseScratch& scratch) const {
  return room(scratch.bytes,
              kernels::active().scratch_bytes(options_.d, spec().n_classes, options_.quadratic));
}

Scores DiscriminantBase::score(const Projected& rows, const SortedRows& sample, float* decisions,
                               BaseScratch& scratch) const {
  const kernels::Table& kernel = kernels::active();
  void* bytes = kernel_scratch(scratch);
  Scores scores;
  const unsigned ill_conditioned = kernel.score_discriminant(
      options_, rows.z, sample, {spec().squared_error, scores.losses.data(), decisions}, bytes);
  // A squared error only ranks candidates. With groups it is too dear to refine.
  if (ill_conditioned == 0 || (spec().squared_error && sample.groups != nullptr)) return scores;

  // Only the ill-conditioned lanes change, so that no result depends on the rest of its batch.
  Scores precise;
  const Index n_decisions = decisions != nullptr ? n_tested(sample) : 0;
  float* redecided = decisions != nullptr ? lane_room(scratch.floats, n_decisions, 1) : nullptr;
  kernel.score_discriminant_precisely(
      options_, rows.z, sample, {spec().squared_error, precise.losses.data(), redecided}, bytes);
  for (Index lane = 0; lane < kernel.lanes; ++lane) {
    if ((ill_conditioned >> lane & 1U) == 0) continue;
    scores.losses[lane] = precise.losses[lane];
    write_lane(read_lane<float>(redecided, n_decisions, lane), lane, decisions);
  }
  return scores;
}

void DiscriminantBase::fit_parameters(const float* z, const SortedRows& sample, float* parameters,
                                      BaseScratch& scratch) const {
  kernels::active().fit_discriminant(options_, z, sample, parameters, kernel_scratch(scratch));
}

}  // namespace rpensemble::detail
