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
  [[nodiscard]] Record record() const;

  [[nodiscard]] Index n_features() const { return n_features_; }
  [[nodiscard]] const Span& span() const { return span_; }
  [[nodiscard]] Remainder remainder() const { return remainder_; }
  /// The coefficients of a dense projection that training rows meet.
  [[nodiscard]] Index n_coordinates() const { return span_.rank > 0 ? span_.rank : n_features_; }
  /// Those that only new rows meet.
  [[nodiscard]] Index n_remainders() const { return n_remainders_; }

  /// From features x width `points` to (n_coordinates + n_remainders) x width.
  void embed(const float* points, Index width, Buffer<float>& out) const;
  /// The transpose of that, which a folded remainder does not have. `out` is features x width.
  void to_features(const float* embedded, Index width, float* out) const;
  /// Replaces n_remainders x width coefficients by as many rows with the Gram matrix that they have
  /// as coefficients of the features.
  void measure_remainder(float* coefficients, Index width, Buffer<float>& scratch, Job& job) const;

 private:
  void sketch(const float* points, Index width, float* out) const;
  /// Minus the sketch of the basis, n_remainders x rank.
  [[nodiscard]] const Buffer<float>& basis_sketch() const;
  void fold(float* remainders, Index width) const;

  Index n_features_;
  Span span_;
  Remainder remainder_ = Remainder::whole;
  Index n_remainders_ = 0;
  Once<Buffer<float>> basis_sketch_;
  Once<Buffer<float>> metric_root_;
};

}  // namespace rpensemble::detail
