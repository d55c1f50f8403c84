#pragma once

#include "data/depth.hpp"
#include "data/jitter.hpp"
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
  /// Calls use(rows) with what the stack reads: its own columns, at one depth, without jitter.
  template <class Use>
  auto as_read(CheckedRows rows, Job& job, const Use& use) const {
    OwnedMatrix read;
    if (!panel.empty()) rows.X = (read = OwnedMatrix::of_columns(rows.X, panel)).view();
    if (depth) rows.X = (read = depth->divide(rows.X, job)).view();
    const bool are_whole = reads_whole_numbers_.get_without_waiting([&] {
      return stack.reference && !depth && holds_whole_numbers(stack.reference->rows.view());
    });
    const auto rounded = are_whole ? round_shaken_rows(rows.X, job) : std::nullopt;
    if (rounded) rows.X = rounded->view();
    return use(rows);
  }

  Stack stack;
  /// The caller's columns that the stack reads, ascending; empty for all.
  Rows panel;
  /// Of those columns, if each row is divided by it.
  std::optional<Depth> depth;
  std::vector<std::string> notes;

 private:
  const GapFiller& gap_filler(Job& job) const;
  void require_reference(std::string_view what) const;
  /// As predict_proba, for rows of the stack's own columns.
  void probabilities(const CheckedRows& rows, double* proba, Job& job) const;

  Once<bool> reads_whole_numbers_;
  Once<Predictor> predictor_;
  Once<GapFiller> gap_filler_;
  Once<Explainer> explainer_;
  Once<Typicality> typicality_;
};

}  // namespace rpensemble::detail
