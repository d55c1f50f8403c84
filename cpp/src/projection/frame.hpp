#pragma once

#include <algorithm>

#include "data/scaler.hpp"
#include "projection/span.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {

/// The coordinates that projections act on. Several ensembles may share one.
struct Frame {
  static constexpr Index kFoldedSize = 32;
  /// The coefficients of a dense projection that training rows meet.
  [[nodiscard]] Index n_coordinates() const {
    return span.rank > 0 ? span.rank : scaler.n_features();
  }

  /// The coefficients of a dense projection that only new rows meet.
  [[nodiscard]] Index n_remainders() const {
    if (span.rank == 0) return 0;
    return folds_remainder ? std::min(kFoldedSize, scaler.n_features()) : scaler.n_features();
  }

  /// From features x width `points` to (span.rank + n_remainders) x width in `out`, which has room
  /// for span.rank + features rows.
  void embed(const float* points, Index width, float* out) const;

  void validate(Index n_columns) const {
    scaler.validate(n_columns);
    require_stored(0 <= span.rank && span.rank < scaler.n_features() &&
                       std::ssize(span.basis) == span.rank * scaler.n_features(),
                   "span of the training rows");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(scaler, span, folds_remainder);
  }

  Scaler scaler;
  Span span;
  /// Normal coefficients see only the length of a row's remainder. So it may be folded into a few
  /// coordinates of that length: each row's votes keep their distribution, and cost nothing that
  /// grows with the features, but the projections are no longer linear.
  bool folds_remainder = false;
};

}  // namespace rpensemble::detail
