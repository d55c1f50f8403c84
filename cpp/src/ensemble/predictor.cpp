#include "ensemble/predictor.hpp"

#include <algorithm>
#include <utility>

#include "ensemble/ballots.hpp"
#include "kernels/lane_buffer.hpp"
#include "projection/design.hpp"

namespace rpensemble::detail {
namespace {

/// Floats of coefficients and parameters that a model keeps ready.
constexpr Index kCacheSize = Index{1} << 24;
/// Floats of scaled rows in a thread's tile.
constexpr Index kTileSize = Index{1} << 22;

Index coefficient_rows(const Shape& shape, const Frame& frame) {
  return shape.mixes ? leading_rows(shape, frame) + remainder_rows(shape, frame) : 0;
}

}  // namespace

struct Predictor::Scratch {
  /// features x stride
  Buffer<float> features;
  /// The same rows as coordinates in the span and remainders.
  Buffer<float> embedded;
  std::vector<const float*> pointers;
  Buffer<float> gathered;
  Buffer<float> inputs;
  Buffer<double> ballots;
  CoefficientDrawer drawer;
  Batch batch;
  BallotBox box;
  BaseScratch base;
};

Predictor::Predictor(const Committee& committee, Job& job)
    : committee_(committee),
      classes_(committee.class_counts, committee.costs),
      inputs_(committee.frames.size()) {
  const Index n = classes_.n_rows();
  std::vector<std::vector<bool>> used(inputs_.size());
  for (const Ensemble& ensemble : committee.ensembles) {
    const Frame& frame = committee.frames[ensemble.frame];
    auto base = make_base(ensemble.recipe.base);
    const Shape shape = ensemble.recipe.shape(*base);
    tile_rows_ = std::max(tile_rows_, base->rows_per_call(n));
    thread_safe_ = thread_safe_ && base->thread_safe();
    const Index products = (coefficient_rows(shape, frame) + shape.support) * base->n_inputs();
    nanoseconds_per_row_ += static_cast<double>(ensemble.members.size()) *
                            (static_cast<double>(products) / 100 + base->nanoseconds(n) / 2);
    if (shape.support == 0 && !std::exchange(inputs_[ensemble.frame].dense, true)) {
      nanoseconds_per_row_ +=
          static_cast<double>(frame.scaler.n_features() * (frame.span.rank + 50)) / 50;
    }
    inputs_[ensemble.frame].voters.push_back(
        {&ensemble, std::move(base), shape, std::vector<Batch>(n_batches(ensemble))});
    used[ensemble.frame].resize(frame.scaler.n_features());
    for (const Member& member : ensemble.members) {
      for (const auto feature : member.features) used[ensemble.frame][feature] = true;
    }
  }

  struct Task {
    const Inputs* inputs;
    Voters* voters;
    Index number;
    bool cached;
  };
  std::vector<Task> tasks;
  Index cache_size = 0;
  for (Index i = 0; i < std::ssize(inputs_); ++i) {
    const Frame& frame = committee.frames[i];
    std::vector<std::int32_t> columns;
    for (Index f = 0; f < std::ssize(used[i]); ++f) {
      if (inputs_[i].dense || used[i][f]) columns.push_back(frame.scaler.columns[f]);
    }
    const Index row_size = std::ssize(columns) + lanes() * committee.n_classes();
    tile_rows_ = std::min(tile_rows_, round_up(ceil_div(kTileSize, row_size), kernels::kMaxLanes));
    inputs_[i].scaler = frame.scaler.for_columns(std::move(columns));
    for (Voters& voters : inputs_[i].voters) {
      const Index size = lanes() * (voters.base->n_parameters(n) +
                                    voters.base->n_inputs() *
                                        (coefficient_rows(voters.shape, frame) + voters.shape.d));
      for (Index number = 0; number < std::ssize(voters.batches); ++number) {
        const bool cached = cache_size + size <= kCacheSize;
        cache_size += cached ? size : 0;
        tasks.push_back({&inputs_[i], &voters, number, cached});
      }
    }
  }
  std::vector<CoefficientDrawer> drawers(job.n_threads());
  job.for_each(std::ssize(tasks), static_cast<double>(cache_size), [&](Index i, Index thread) {
    const auto& [inputs, voters, number, cached] = tasks[i];
    Batch& batch = voters->batches[number];
    batch.remainder_map = drawers[thread].remainder_map(
        voters->shape, frame_of(*voters), draws_of(batch_of(*voters->ensemble, number)));
    if (cached) prepare(*inputs, *voters, number, batch, drawers[thread]);
  });
}

const Frame& Predictor::frame_of(const Voters& voters) const {
  return committee_.frames[voters.ensemble->frame];
}

void Predictor::prepare(const Inputs& inputs, const Voters& voters, Index number, Batch& batch,
                        CoefficientDrawer& drawer) const {
  const Frame& frame = frame_of(voters);
  batch.packed = Packed(batch_of(*voters.ensemble, number), *voters.base);
  for (auto& feature : batch.packed.draws.features) {
    feature = inputs.scaler.feature_of[frame.scaler.columns[feature]];
  }
  if (!voters.shape.mixes) return;
  const Index n_inputs = voters.base->n_inputs();
  drawer.all(voters.shape, frame, batch.packed.draws, voters.batches[number].remainder_map,
             batch.packed.heads.map, n_inputs,
             lane_room(batch.coefficients, coefficient_rows(voters.shape, frame), n_inputs));
}

const float* Predictor::project(const Voters& voters, const Batch& batch, Index n, Index stride,
                                Scratch& scratch) const {
  const kernels::Table& kernel = kernels::active();
  const Shape& shape = voters.shape;
  const Index n_inputs = voters.base->n_inputs();
  float* inputs = lane_room(scratch.inputs, n, n_inputs);
  if (shape.support == 0) {
    const Frame& frame = frame_of(voters);
    const Index width = n_inputs * kernel.lanes;
    kernel.multiply_floats({.a = (frame.span.rank > 0 ? scratch.embedded : scratch.features).data(),
                            .a_row_stride = 1,
                            .a_column_stride = stride,
                            .b = batch.coefficients.data(),
                            .b_stride = width,
                            .c = inputs,
                            .c_stride = width,
                            .rows = n,
                            .depth = coefficient_rows(shape, frame),
                            .width = width});
    return inputs;
  }
  float* gathered = lane_room(scratch.gathered, n, shape.support);
  gather_features(scratch.features.data(), stride, batch.packed.draws, shape.support, n, nullptr,
                  scratch.pointers, gathered);
  const Buffer<float>& map = shape.mixes ? batch.coefficients : batch.packed.heads.map;
  if (map.empty()) return gathered;
  kernel.mix(gathered, n, shape.support, map.data(), n_inputs, inputs);
  return inputs;
}

void Predictor::vote_tile(const Inputs& inputs, const MatrixView& rows, Index most_members,
                          double* ballots, Scratch& scratch) const {
  const Index n = rows.n_rows;
  const Index p = inputs.scaler.n_features();
  const Index n_classes = committee_.n_classes();
  // An odd number of cache lines, so that the columns do not evict each other.
  const Index stride = (ceil_div(n, kernels::kMaxLanes) | 1) * kernels::kMaxLanes;
  inputs.scaler.transform(rows, room(scratch.features, p * stride), 1, stride);
  const Frame& frame = frame_of(inputs.voters[0]);
  if (inputs.dense && frame.span.rank > 0) {
    frame.embed(scratch.features.data(), stride,
                room(scratch.embedded, (frame.span.rank + p) * stride));
  }

  for (const Voters& voters : inputs.voters) {
    scratch.box.open(n, n_classes);
    double total_weight = 0;
    for (Index number = 0; number < std::ssize(voters.batches); ++number) {
      const Index n_voting = std::min(lanes(), most_members - number * lanes());
      if (n_voting <= 0) break;
      const Batch* batch = &voters.batches[number];
      if (batch->packed.weights.empty() || n > 16) scratch.base.job->checkpoint();
      if (batch->packed.weights.empty()) {
        prepare(inputs, voters, number, scratch.batch, scratch.drawer);
        batch = &scratch.batch;
      }
      alignas(64) std::array<float, kernels::kMaxLanes> weights = {};
      std::copy_n(batch->packed.weights.data(), n_voting, weights.data());
      total_weight += sum_lanes(weights.data(), n_voting);
      scratch.box.cast(*voters.base, voters.ensemble->recipe.ballot, batch->packed.heads,
                       classes_.sample(), weights.data(),
                       project(voters, *batch, n, stride, scratch), scratch.base);
    }
    scratch.box.count(total_weight, std::ssize(committee_.ensembles) * n_classes,
                      ballots + (voters.ensemble - committee_.ensembles.data()) * n_classes);
  }
}

void Predictor::vote(const MatrixView& X, Index most_members, const Finish& finish,
                     Job& job) const {
  // Equal tiles, in a number that the threads divide.
  const Index n_tiles =
      round_up(ceil_div(X.n_rows, tile_rows_), thread_safe_ ? job.n_threads() : 1);
  const double cost = thread_safe_ ? nanoseconds_per_row_ * static_cast<double>(X.n_rows) : 0;
  const Index step = std::max(kernels::kMaxLanes, ceil_div(X.n_rows, std::max<Index>(n_tiles, 1)));
  std::vector<Scratch> scratches(job.n_threads());
  job.plan(X.n_rows);
  job.for_ranges(X.n_rows, step, cost, [&](Index begin, Index end, Index thread) {
    Scratch& scratch = scratches[thread];
    scratch.base.job = &job;
    double* ballots = room(
        scratch.ballots, (end - begin) * std::ssize(committee_.ensembles) * committee_.n_classes());
    for (const Inputs& inputs : inputs_) {
      if (inputs.voters.empty()) continue;
      vote_tile(inputs, row_range(X, begin, end), most_members, ballots, scratch);
    }
    finish(begin, end - begin, ballots);
    job.advance(end - begin);
  });
}

}  // namespace rpensemble::detail
