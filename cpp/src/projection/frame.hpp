#pragma once

#include "data/scaler.hpp"
#include "projection/span.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {

/// The coordinates that projections act on. Several ensembles may share one.
struct Frame {
  /// The coefficients of a dense projection that training rows meet.
  [[nodiscard]] Index n_coordinates() const {
    return span.rank > 0 ? span.rank : scaler.n_features();
  }

  void validate(Index n_columns) const {
    scaler.validate(n_columns);
    require_stored(0 <= span.rank && span.rank < scaler.n_features() &&
                       std::ssize(span.basis) == span.rank * scaler.n_features(),
                   "span of the training rows");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(scaler, span);
  }

  Scaler scaler;
  Span span;
};

}  // namespace rpensemble::detail
