#include "transform/features.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace rpensemble::detail {

bool stays_sparse(const MatrixView& X, Index n_features) {
  return X.is_sparse() && X.n_rows * n_features > Index{1} << 24;
}

Features::Features(const MatrixView& X, const TransformChoice& choice, Job& job) : X_(X) {
  const auto transform = std::make_shared<Transform>(Transform{choice.scaler, {}});
  transform_ = transform;
  const auto fit_steps = [&](const FeatureRows& rows) {
    for (const StepChoice& step : choice.steps) {
      apply_step(*transform->steps.emplace_back(fit_step(step, rows, job)), rows, job);
    }
  };
  if (stays_sparse(X, n_features())) {
    keep_sparse(fit_steps);
    return;
  }
  if (choice.steps.empty()) return;
  const Index p = n_features();
  const LargeArray<float> rows(n_rows() * p);
  transform->apply(X, rows.data(), job);
  fit_steps({rows.data(), n_rows(), p});
  columns_.get([&] {
    LargeArray<float> columns(p * stride());
    const auto fill = [&](Index begin, Index end, Index) {
      transpose(rows.data() + begin * p, begin, end - begin, columns.data());
    };
    job.for_ranges(n_rows(), 64, ratio(n_rows() * p, 2), fill);
    return columns;
  });
}

Features::Features(const MatrixView& X, std::shared_ptr<const Transform> fitted, Job& job)
    : X_(X), transform_(std::move(fitted)) {
  job.checkpoint();
  if (!stays_sparse(X, n_features())) return;
  keep_sparse([&](const FeatureRows& cells) { transform_->apply_steps(cells); });
}

void Features::keep_sparse(const std::function<void(const FeatureRows&)>& apply_steps) {
  const Scaler& scaler = *transform_->scaler;
  const Index p = n_features();
  SparseColumns source(X_, scaler.columns());
  // The stored cells, and then a zero of each feature.
  const Index n_stored = source.starts.back();
  std::vector<float> cells(n_stored + p);
  for (Index f = 0; f < p; ++f) {
    const Index first = source.starts[f];
    scaler.apply(f, std::span(source.values).subspan(first, source.starts[f + 1] - first),
                 &cells[first]);
    scaler.apply(f, std::array{0.0}, &cells[n_stored + f]);
  }
  apply_steps({cells.data(), n_stored + p, 1});
  sparse_.zeros.assign(cells.begin() + n_stored, cells.end());
  cells.resize(n_stored);
  for (Index f = 0; f < p; ++f) {
    for (Index at = source.starts[f]; at < source.starts[f + 1]; ++at)
      cells[at] -= sparse_.zeros[f];
  }
  sparse_.starts = std::move(source.starts);
  sparse_.rows = std::move(source.rows);
  sparse_.differences = std::move(cells);
}

Index Features::stride() const { return round_up(n_rows(), kernels::kPadding); }

/// Of n rows from `first` on.
void Features::transpose(const float* rows, Index first, Index n, float* columns) const {
  const Index p = n_features();
  kernels::active().transpose(rows, p, n, p, columns + first, stride());
}

const float* Features::rows(Job& job) const {
  const auto make = [&] {
    LargeArray<float> rows(n_rows() * n_features());
    transform_->apply(X_, rows.data(), job);
    return rows;
  };
  return rows_.get(make).data();
}

const float* Features::columns(Job& job) const {
  const auto make = [&] {
    const Index p = n_features();
    LargeArray<float> columns(p * stride());
    std::vector<Buffer<float>> strips(job.n_threads());
    const Index step = rows_per_strip(p);
    const auto fill = [&](Index begin, Index end, Index thread) {
      float* strip = room(strips[thread], step * p);
      transform_->apply(row_range(X_, begin, end), strip);
      transpose(strip, begin, end - begin, columns.data());
    };
    job.for_ranges(n_rows(), step, static_cast<double>(n_rows() * p), fill);
    return columns;
  };
  return columns_.get(make).data();
}

const float* Features::columns(Index first, Index count, Buffer<float>& buffer, Job& job) const {
  if (sparse() == nullptr) return columns(job) + first * stride();
  float* out = room(buffer, count * stride());
  for (Index f = first; f < first + count; ++f) {
    float* column = out + (f - first) * stride();
    std::fill_n(column, n_rows(), sparse_.zeros[f]);
    for (Index at = sparse_.starts[f]; at < sparse_.starts[f + 1]; ++at) {
      column[sparse_.rows[at]] += sparse_.differences[at];
    }
  }
  return out;
}

}  // namespace rpensemble::detail
