// A fitted projection ensemble.
#pragma once

#include <memory>
#include <vector>

#include "ensemble/member_batch.hpp"
#include "ensemble/projection/layout.hpp"
#include "ensemble/settings.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {

/// What a fitted ensemble is made of. Nothing here depends on the number of lanes.
struct EnsembleParts {
  MemberSpec spec;
  std::shared_ptr<const FeatureSpace> space;
  std::vector<Index> class_counts;
  std::vector<double> costs;
  /// Training rows at which each member's sensitivity was measured.
  Index n_probes = 0;
  std::vector<Member> members;
};

EnsembleParts read_ensemble_parts(const Record& record, const ScorerShape& shape);
Record ensemble_record(const EnsembleParts& parts);

/// What a search found, besides the members.
struct SearchReport {
  SearchRecord winners;
  /// The estimated error rate of each member, on the rows that chose it.
  std::vector<double> errors;
};

class Ensemble : public Scorer {
 public:
  explicit Ensemble(EnsembleParts parts, SearchReport search = {});

  const EnsembleParts& parts() const { return parts_; }
  /// Empty unless it has just been fitted.
  const SearchReport& search() const { return search_; }
  const Base& base() const { return *base_; }
  const Shape& shape() const { return shape_; }
  const FeatureSpace& space() const { return *parts_.space; }
  /// The rows that the members were fitted to.
  SortedRows fitted_rows() const { return classes_.sorted_rows(); }
  Index n_batches() const;
  std::span<const Member> batch_members(Index number) const;

  ScoreKind kind() const override;
  Reads reads() const override;
  double nanoseconds() const override;
  Index rows_per_call() const override { return base_->rows_per_call(classes_.n_rows()); }
  bool thread_safe() const override { return base_->thread_safe(); }
  void prepare(Job& job) const override { batches(job); }
  void score(const Tile& tile, const ScoreTable& out, Job& job) const override;
  std::vector<double> attribute(const Comparison& comparison, Job& job) const override;
  bool knows_slopes() const override { return true; }
  std::vector<double> slopes(Job& job) const override;
  Record record() const override { return ensemble_record(parts_); }

 private:
  /// Members in lanes, ready for new rows.
  struct Batch {
    Buffer<float> remainder_map;
    /// Empty where the cache had no room: they are then made anew for each tile.
    MemberBatch members;
    /// From features, or embedded rows, to the base's inputs; empty if nothing is mixed.
    Buffer<float> coefficients;
  };
  struct Scratch {
    CoefficientDrawer drawer;
    Batch batch;
    std::vector<const float*> pointers;
    Buffer<float> gathered;
    Buffer<float> inputs;
  };

  Index n_coefficient_rows() const;
  const std::vector<Batch>& batches(Job& job) const;
  void unpack(Index number, const Buffer<float>& remainder_map, Batch& batch,
              CoefficientDrawer& drawer) const;
  const Batch& ready_batch(Index number, Scratch& scratch, Job& job) const;
  /// The base's inputs for the rows of a tile, in lanes.
  const float* project(const Tile& tile, const Batch& batch, Scratch& scratch) const;

  EnsembleParts parts_;
  SearchReport search_;
  std::unique_ptr<Base> base_;
  Shape shape_;
  ClassTable classes_;
  /// Made at the first prediction, so that a model that is only saved or inspected stays small.
  Once<std::vector<Batch>> batches_;
};

}  // namespace rpensemble::detail
