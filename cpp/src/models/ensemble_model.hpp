#pragma once

#include "inference/explainer.hpp"
#include "inference/typicality.hpp"
#include "models/model.hpp"
#include "stack/gaps.hpp"

namespace rpensemble::detail {

/// The state behind a ProjectionEnsemble.
class EnsembleModel : public Model {
 public:
  using Model::Model;

  void predict_proba(const CheckedRows& rows, double* proba, Job& job) const override;
  /// Made at the first prediction, so that a model that is only saved stays small.
  const Predictor& predictor(Job& job) const;

  Explanation explain(const CheckedRows& rows, Job& job) const;
  std::vector<double> typicality(const CheckedRows& rows, Job& job) const;
  /// Calls use(rows) with only the stack's own columns.
  template <class Use>
  auto on_panel(const CheckedRows& rows, const Use& use) const {
    if (panel.empty()) return use(rows);
    return use(CheckedRows{OwnedMatrix::of_columns(rows.X, panel).view(), rows.has_gaps});
  }

  Stack stack;
  /// The caller's columns that the stack reads, ascending; empty for all.
  Rows panel;

 private:
  const GapFiller& gap_filler(Job& job) const;
  void require_reference(std::string_view what) const;
  /// As predict_proba, for rows of the stack's own columns.
  void probabilities(const CheckedRows& rows, double* proba, Job& job) const;

  Once<Predictor> predictor_;
  Once<GapFiller> gap_filler_;
  Once<Explainer> explainer_;
  Once<Typicality> typicality_;
};

}  // namespace rpensemble::detail
