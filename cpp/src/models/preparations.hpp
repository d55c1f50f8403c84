// The ways in which each field would prepare its values.
#pragma once

#include <optional>

#include "models/data_traits.hpp"
#include "transform/transform.hpp"

namespace rpensemble::detail {

/// A family's seed depends on the number of its values, so new ones go last.
enum class Values : std::uint8_t {
  standardised,
  clipped,
  normal_scores,
  row_scores,
  logs,
  ranks,
  root_shares,
  pareto,
  slopes,
  curvatures,
  gaps
};

struct Preparation {
  const char* name;
  TransformChoice transform;
};

class Preparer {
 public:
  /// X has to outlive it. A panel is given the traits of all the columns, but keeps no order.
  Preparer(const MatrixView& X, const std::optional<DataTraits>& traits, Job& job);

  const DataTraits& traits() const { return traits_; }
  /// Nothing if they do not suit the data.
  std::optional<Preparation> prepare(Values values) const;

 private:
  /// A row's own mean, ranks and so on are noise with few features.
  bool has_long_rows() const { return scaler_->n_features() >= 20; }
  Preparation prepared(const char* name, std::vector<StepChoice> steps, double fill = 0.5) const;
  std::optional<Preparation> prepare_sparse(Values values) const;
  std::optional<Preparation> prepare_gaps() const;

  MatrixView X_;
  std::vector<ColumnSummary> summaries_;
  std::shared_ptr<const Scaler> scaler_;
  DataTraits traits_;
  bool sparse_;
  /// Steps that compare the cells of a row need columns of one kind.
  bool alike_;
};

}  // namespace rpensemble::detail
