// From class scores, [row][class], to probabilities, losses and outputs.
#pragma once

#include "kernels/elementary.hpp"

namespace rpensemble::kernels {
namespace {

/// The first class with the highest score.
template <class V>
RP_INLINE V best_class(const V* scores, Index n_classes) {
  V highest = scores[0];
  V best = {};
  V label = {};
  for (Index k = 1; k < n_classes; ++k) {
    label += 1;
    best = scores[k] > highest ? label : best;
    highest = max(scores[k], highest);
  }
  return best;
}

template <class V>
void normalise_rows(V* scores, Index n, Index n_classes, bool logarithmic) {
  for (V* row = scores; row < scores + n * n_classes; row += n_classes) {
    if (logarithmic) {
      V highest = row[0];
      for (Index k = 1; k < n_classes; ++k) highest = max(row[k], highest);
      for (Index k = 0; k < n_classes; ++k) row[k] = exp(row[k] - highest);
    }
    V total = splat<V>(1e-30);
    for (Index k = 0; k < n_classes; ++k) total += row[k];
    const V scale = 1 / total;
    for (Index k = 0; k < n_classes; ++k) row[k] *= scale;
  }
}

template <class V>
void add_loss(const V* scores, Index n, const SortedRows& sample, Index truth, Index first_test_row,
              const Loss& loss) {
  const Index n_classes = sample.n_classes;
  V sum = {};
  if (loss.squared_error) {
    for (Index i = 0; i < n; ++i) {
      const V miss = 1 - scores[i * n_classes + truth];
      sum = fma(miss, miss, sum);
    }
  } else {
    for (const V* row = scores; row < scores + n * n_classes; row += n_classes) {
      // A tie goes to the earlier class.
      V earlier = splat<V>(-kInfinity);
      V later = earlier;
      for (Index k = 0; k < truth; ++k) earlier = max(row[k], earlier);
      for (Index k = truth + 1; k < n_classes; ++k) later = max(row[k], later);
      sum = ((earlier >= row[truth]) | (later > row[truth])) ? sum + 1 : sum;
    }
  }
  write(loss.total, fma(sum, splat<V>(sample.costs[truth]), read<V>(loss.total)));
  if (loss.decisions == nullptr) return;
  for (Index i = 0; i < n; ++i) {
    write(loss.decisions + (first_test_row + i) * kLanes,
          best_class(scores + i * n_classes, n_classes));
  }
}

void to_probabilities(float* scores, Index n, Index n_classes, bool logarithmic) {
  normalise_rows(reinterpret_cast<Floats*>(scores), n, n_classes, logarithmic);
}

void add_lane_loss(const float* scores, Index n, const SortedRows& sample, Index truth,
                   Index first_test_row, const Loss& loss) {
  add_loss(reinterpret_cast<const Floats*>(scores), n, sample, truth, first_test_row, loss);
}

void add_outputs(const float* scores, Index n, Index n_classes, Output output, const float* weights,
                 float* totals) {
  const Floats weight = read<Floats>(weights);
  const auto* row = reinterpret_cast<const Floats*>(scores);
  auto* total = reinterpret_cast<Floats*>(totals);
  for (Index i = 0; i < n; ++i, row += n_classes, total += n_classes) {
    if (output == Output::vote) {
      Floats highest = row[0];
      Floats n_tied = {};
      for (Index k = 1; k < n_classes; ++k) highest = max(row[k], highest);
      for (Index k = 0; k < n_classes; ++k) n_tied = row[k] >= highest ? n_tied + 1 : n_tied;
      const Floats share = weight / n_tied;
      for (Index k = 0; k < n_classes; ++k) total[k] += row[k] >= highest ? share : Floats{};
    } else if (output == Output::first_vote) {
      const Floats best = best_class(row, n_classes);
      for (Index k = 0; k < n_classes; ++k)
        total[k] += best == splat<Floats>(k) ? weight : Floats{};
    } else {
      for (Index k = 0; k < n_classes; ++k) total[k] = fma(row[k], weight, total[k]);
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
