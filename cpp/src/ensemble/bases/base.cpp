#include "ensemble/bases/base.hpp"

#include "ensemble/projection/lane_buffer.hpp"
#include "support/registry.hpp"

// clang-format off
#define RPENSEMBLE_BASES(entry) \
  entry(BaseKind, kLda) \
  entry(BaseKind, kQda) \
  entry(BaseKind, kKnn)
// clang-format on

namespace rpensemble::detail {

RPENSEMBLE_REGISTRY(kBases, RPENSEMBLE_BASES)

extern const BaseKind kCustom;

std::unique_ptr<Base> make_base(const BaseSpec& spec) {
  return (spec.name == kCustom.name ? kCustom : find_named(kBases, "base", spec.name)).make(spec);
}

const float* map_inputs(const Base& base, const FittedBatch& fitted, const float* z, Index n,
                        Buffer<float>& buffer) {
  if (fitted.map.empty()) return z;
  float* inputs = lane_room(buffer, n, base.n_inputs());
  kernels::active().mix(z, n, base.spec().d, fitted.map.data(), base.n_inputs(), inputs);
  return inputs;
}

void add_loss(const float* scores, Index first, Index n, const SortedRows& sample,
              const kernels::Loss& loss) {
  const Index* starts = sample.test_starts;
  for (Index truth = 0; truth < sample.n_classes; ++truth) {
    const Index begin = std::max(first, starts[truth] - starts[0]);
    const Index end = std::min(first + n, starts[truth + 1] - starts[0]);
    if (begin >= end) continue;
    kernels::active().add_loss(scores + (begin - first) * sample.n_classes * lanes(), end - begin,
                               sample, truth, begin, loss);
  }
}

}  // namespace rpensemble::detail
