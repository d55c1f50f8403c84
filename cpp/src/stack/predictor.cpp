#include "stack/predictor.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {
namespace {

/// Floats of transformed rows in a thread's tile.
constexpr Index kTileSize = Index{1} << 22;

}  // namespace

struct Predictor::Scratch {
  Buffer<float> scaled;
  Buffer<float> rows;
  TileLayout::Scratch layout;
  Buffer<double> scores;
};

Predictor::Predictor(Stack stack, Job& job) : stack_(std::move(stack)) {
  for (const FittedFamily& family : stack_.families) {
    if (std::ranges::find(branches_, family.transform, &Branch::whole) == branches_.end())
      add_branch(family.transform, job);
    family.scorer->prepare(job);
    tile_rows_ = std::max(tile_rows_, family.scorer->rows_per_call());
    nanoseconds_per_row_ += family.scorer->nanoseconds();
    thread_safe_ = thread_safe_ && family.scorer->thread_safe();
  }
  for (const Branch& branch : branches_) {
    const Index row_size = branch.applied.n_features() + kernels::kPadding * stack_.n_outputs();
    tile_rows_ = std::min(tile_rows_, round_up(ceil_div(kTileSize, row_size), kernels::kPadding));
    nanoseconds_per_row_ += static_cast<double>(branch.applied.n_features());
    const auto scaler_of = [](const Branch& other) { return other.applied.scaler; };
    if (std::ranges::count(branches_, scaler_of(branch), scaler_of) > 1)
      shared_scaler_ = scaler_of(branch);
  }
}

void Predictor::add_branch(const std::shared_ptr<const Transform>& transform, Job& job) {
  Reads reads;
  std::vector<Index> families;
  for (Index m = 0; m < std::ssize(stack_.families); ++m) {
    if (stack_.families[m].transform != transform) continue;
    families.push_back(m);
    reads.add(stack_.families[m].scorer->reads());
  }
  const bool only_listed = transform->is_cellwise() && !reads.rows && !reads.products;
  Branch branch = {transform, only_listed ? transform->for_features(reads.columns) : *transform,
                   TileLayout(reads, transform->n_features(), only_listed), std::move(families)};
  if (reads.products) {
    const auto features = std::make_shared<Features>(stack_.reference->rows.view(), transform, job);
    require_stored(features->sparse() == nullptr, "reference rows");
    const Index n = features->n_rows();
    const Index p = features->n_features();
    branch.reference = {n, p, features->stride(), features->columns(job), {}, features};
    std::vector<double> squares(n);
    for (Index f = 0; f < p; ++f) {
      const float* column = branch.reference.columns + f * features->stride();
      for (Index i = 0; i < n; ++i) squares[i] += column[i] * column[i];
    }
    for (const double sum : squares)
      branch.reference.mean_squares.push_back(static_cast<float>(sum / static_cast<double>(p)));
  }
  branches_.push_back(std::move(branch));
}

void Predictor::score_tile(const MatrixView& rows, double* scores, Scratch& scratch,
                           Job& job) const {
  const Index n_outputs = stack_.n_outputs();
  if (shared_scaler_) {
    shared_scaler_->apply(rows, room(scratch.scaled, rows.n_rows * shared_scaler_->n_features()));
  }
  for (const Branch& branch : branches_) {
    job.checkpoint();
    const Index p = branch.applied.n_features();
    float* features = room(scratch.rows, rows.n_rows * p);
    for (Index first = 0; first < rows.n_rows; first += rows_per_strip(p)) {
      const Index n = std::min(rows.n_rows - first, rows_per_strip(p));
      if (branch.applied.scaler == shared_scaler_) {
        std::copy_n(&scratch.scaled[first * p], n * p, features + first * p);
        branch.applied.apply_steps({features + first * p, n, p});
      } else {
        branch.applied.apply(row_range(rows, first, first + n), features + first * p);
      }
    }
    Tile tile;
    branch.layout.fill(tile, features, rows.n_rows, &branch.reference, scratch.layout);
    for (const Index m : branch.families) {
      stack_.families[m].scorer->score(
          tile, {scores + m * n_outputs, std::ssize(stack_.families) * n_outputs}, job);
    }
  }
}

void Predictor::score(const MatrixView& X, const Finish& finish, Job& job) const {
  // Equal tiles, in a number that the threads divide.
  const Index n_tiles =
      round_up(ceil_div(X.n_rows, tile_rows_), thread_safe_ ? job.n_threads() : 1);
  const Sharing sharing =
      thread_safe_ ? Sharing(nanoseconds_per_row_ * static_cast<double>(X.n_rows)) : Threads::one;
  const Index step = round_up(std::max<Index>(ceil_div(X.n_rows, std::max<Index>(n_tiles, 1)), 1),
                              kernels::kPadding);
  std::vector<Scratch> scratches(job.n_threads());
  job.plan(X.n_rows);
  job.for_ranges(X.n_rows, step, sharing, [&](Index begin, Index end, Index thread) {
    Scratch& scratch = scratches[thread];
    double* scores =
        room(scratch.scores, (end - begin) * std::ssize(stack_.families) * stack_.n_outputs());
    score_tile(row_range(X, begin, end), scores, scratch, job);
    finish(begin, end - begin, scores);
    job.advance(end - begin);
  });
}

void Predictor::outputs(const MatrixView& X, double* out, Job& job) const {
  const Index n_outputs = stack_.n_outputs();
  const auto finish = [&](Index first, Index n, double* scores) {
    for (Index i = 0; i < n; ++i) {
      stack_.to_outputs(scores + i * std::ssize(stack_.families) * n_outputs,
                        out + (first + i) * n_outputs);
    }
  };
  score(X, finish, job);
}

}  // namespace rpensemble::detail
