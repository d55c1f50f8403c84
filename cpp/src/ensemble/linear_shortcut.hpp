#pragma once

#include <vector>

#include "ensemble/bases/base.hpp"
#include "ensemble/projection/design.hpp"

namespace rpensemble::detail {

/// Scores dense LDA candidates without projecting the rows. LDA depends only on the class means and
/// a triangular root of the pooled scatter, and then classifies each row along one direction for
/// each class: p^2 d / 2 + n p (K - 1) products for a candidate, in place of n p d.
class LinearShortcut {
 public:
  struct Scratch {
    Buffer<char> bytes;
    Buffer<float> projected;
    Buffer<float> parameters;
    Buffer<float> directions;
    Buffer<float> products;
    Buffer<float> scores;
  };

  /// It does not depend on the number of blocks, so that parts of a search agree with the whole.
  static bool pays(const Design& design, const Shape& shape, const Base& base,
                   const SortedRows& sample, Index block_size);

  LinearShortcut(const Design& design, const Layout& layout, const SortedRows& sample, Job& job);

  /// `coefficients` is p x d in lanes. Returns a bit for each lane that single precision fails.
  unsigned score(const float* coefficients, const Base& base, Scores& scores,
                 Scratch& scratch) const;

 private:
  const float* rows_;
  const Layout& layout_;
  SortedRows sample_;
  Index p_;
  /// The class means and then the root, each row zero after its depth.
  Buffer<float> summary_;
  std::vector<std::int32_t> depths_;
};

}  // namespace rpensemble::detail
