#pragma once

#include <memory>

#include "ensemble/projection/span.hpp"
#include "format/record.hpp"
#include "support/once.hpp"

namespace rpensemble::detail {

/// What dense projections see of the part of a new row that lies outside the span.
enum class Remainder : std::uint8_t {
  whole,
  /// Its features are added, with random signs, into fewer coordinates that all members share. That
  /// keeps its length on average, and the projections stay linear.
  sketched,
  /// Its features are added into fewer coordinates, which are then scaled to its length.
  folded,
};

/// The coordinates that projections act on. Several ensembles may share one.
class FeatureSpace {
 public:
  /// With a span of rank 0, the features themselves.
  explicit FeatureSpace(Index n_features, Span span = {});
  static std::shared_ptr<const FeatureSpace> read(const Record& record, Index n_features);
  Record record() const;

  Index n_features() const { return n_features_; }
  const Span& span() const { return span_; }
  Remainder remainder() const { return remainder_; }
  /// The coefficients of a dense projection that training rows meet.
  Index n_coordinates() const { return span_.rank > 0 ? span_.rank : n_features_; }
  /// Those that only new rows meet.
  Index n_remainders() const { return n_remainders_; }

  /// Writes each of n rows as its coordinates and then its remainders, and returns their stride.
  Index embed(const float* rows, Index n, Buffer<float>& out) const;
  /// The transpose of that, which a folded remainder does not have. `out` is features x width.
  void to_features(const float* embedded, Index width, float* out) const;
  /// Replaces n_remainders x width coefficients by as many rows with the Gram matrix that they have
  /// as coefficients of the features.
  void measure_remainder(float* coefficients, Index width, Buffer<float>& scratch, Job& job) const;

 private:
  /// Unless it is sketched, a remainder keeps every feature at first.
  Index n_reduced() const {
    return remainder_ == Remainder::sketched ? n_remainders_ : n_features_;
  }
  const std::vector<float>& signs() const;
  /// Adds one point to n_reduced values.
  void reduce(const float* point, float* out) const;
  /// Minus the reduced basis: rank x n_reduced, with padded rows.
  const Buffer<float>& reduced_basis() const;
  void fold(float* remainder) const;

  Index n_features_;
  Span span_;
  Remainder remainder_ = Remainder::whole;
  Index n_remainders_ = 0;
  Once<std::vector<float>> signs_;
  Once<Buffer<float>> reduced_basis_;
  Once<Buffer<float>> metric_root_;
};

}  // namespace rpensemble::detail
