#include "learners/training_set.hpp"

#include <algorithm>
#include <cmath>

#include "learners/tile_layout.hpp"

namespace rpensemble::detail {

Rows TrainingSet::training_rows(Index split) const {
  return split < problem.n_splits() ? problem.splits[split].train : numbers_below(problem.n_rows());
}

std::vector<double> TrainingSet::screen(Screening statistic, double power, Index split,
                                        Job& job) const {
  const Index n = problem.n_rows();
  const Index p = features.n_features();
  const Index n_levels = problem.study.levels().count();
  const Index n_subsets = problem.n_splits() + 1;
  const Index stride = round_up(p, kernels::kPadding);
  const auto screen_all = [&] {
    const std::vector<int>& y = problem.study.levels().of_row;
    Rows rows;
    std::vector<Index> starts;
    for (Index subset = 0; subset < n_subsets; ++subset) {
      Rows sorted = training_rows(subset);
      const auto level_of = [&](Index row) { return y[row]; };
      std::ranges::stable_sort(sorted, {}, level_of);
      for (int k = 0; k < n_levels; ++k) {
        starts.push_back(std::ssize(rows) +
                         (std::ranges::lower_bound(sorted, k, {}, level_of) - sorted.begin()));
      }
      append(rows, sorted);
    }
    starts.push_back(std::ssize(rows));

    LargeArray<float> all(2 * n_subsets * stride);
    std::vector<std::array<Buffer<float>, 2>> buffers(job.n_threads());
    const auto screen_range = [&](Index begin, Index end, Index thread) {
      auto& [columns, scratch] = buffers[thread];
      kernels::active().screen({.columns = features.columns(begin, end - begin, columns, job),
                                .stride = features.stride(),
                                .n_features = end - begin,
                                .n_rows = n,
                                .n_classes = n_levels,
                                .n_subsets = n_subsets,
                                .rows = rows.data(),
                                .starts = starts.data(),
                                .of_means = all.data() + begin,
                                .of_both = all.data() + n_subsets * stride + begin,
                                .out_stride = stride,
                                .scratch = room(scratch, (n + 2 * n_levels) * kernels::kPadding)});
    };
    if (features.sparse() == nullptr) (void)features.columns(job);
    job.for_ranges(p, round_up(ceil_div(1 << 15, n), kernels::kPadding),
                   static_cast<double>(p * std::ssize(rows)) / 10, screen_range);
    return all;
  };
  const Index row = (statistic == Screening::means ? 0 : n_subsets) + split;
  const float* values = statistics_.get(screen_all).data() + row * stride;
  std::vector<double> result(values, values + p);
  if (power == 2) {
    for (double& value : result) value *= value;
  } else if (power != 1) {
    for (double& value : result) value = std::pow(value, power);
  }
  return result;
}

const RowMatrix& TrainingSet::reference_gram(Job& job) const {
  return features.cache().get<RowMatrix>([&] {
    const Rows& rows = problem.reference;
    const float* columns = features.columns(job);
    const auto feature = [&](Index f, double* out) {
      const float* column = columns + f * features.stride();
      if (std::ssize(rows) == features.n_rows()) return (void)std::copy_n(column, rows.size(), out);
      std::ranges::transform(rows, out, [=](Index row) { return column[row]; });
    };
    RowMatrix gram = gram_matrix<double>(feature, features.n_features(), std::ssize(rows), job);
    mirror(gram);
    return RowMatrix(gram / static_cast<double>(features.n_features()));
  });
}

const ReferenceFeatures& TrainingSet::reference_features(Job& job) const {
  return features.cache().get<ReferenceFeatures>([&] {
    const Rows& rows = problem.reference;
    const Index p = features.n_features();
    const Eigen::VectorXf squares = reference_gram(job).diagonal().cast<float>();
    const Index stride = round_up(squares.size(), kernels::kPadding);
    ReferenceFeatures result = {squares.size(), p, stride, features.columns(job)};
    result.mean_squares.assign(squares.begin(), squares.end());
    if (result.n_rows == features.n_rows()) return result;
    const auto columns = std::make_shared<Buffer<float>>(p * stride);
    Eigen::MatrixXf::Map(columns->data(), stride, p).topRows(result.n_rows) =
        Eigen::MatrixXf::Map(result.columns, features.stride(), p)(rows, kAll);
    result.columns = columns->data();
    result.storage = columns;
    return result;
  });
}

RowMatrix TrainingSet::score(const Scorer& scorer, const Rows& rows, Job& job) const {
  const Index p = features.n_features();
  const Reads reads = scorer.reads();
  const ReferenceFeatures* reference = reads.products ? &reference_features(job) : nullptr;
  // The products of reference rows with each other are known.
  const bool are_known = reference != nullptr && reference->n_rows == features.n_rows() &&
                         !reads.rows && reads.columns.empty();
  const RowMatrix* gram = are_known ? &reference_gram(job) : nullptr;
  const TileLayout layout(reads, p);
  RowMatrix scores(rows.size(), problem.n_outputs());
  const auto score_rows = [&](Index begin, Index end, Index) {
    const std::span chosen(&rows[begin], end - begin);
    const Index n = end - begin;
    Tile tile = {.n_rows = n, .reference = reference};
    TileLayout::Scratch scratch;
    Buffer<float> cells;
    if (gram != nullptr) {
      tile.products = room(cells, n * reference->stride);
      tile.squares = room(scratch.squares, n);
      for (Index i = 0; i < n; ++i) {
        Eigen::RowVectorXf::Map(&cells[i * reference->stride], reference->n_rows) =
            gram->row(chosen[i]).head(reference->n_rows).cast<float>();
        scratch.squares[i] = reference->mean_squares[chosen[i]];
      }
    } else {
      room(cells, n * p);
      for (Index f = 0; f < p; ++f) {
        const float* column = features.columns(f, 1, scratch.columns, job);
        for (Index i = 0; i < n; ++i) cells[i * p + f] = column[chosen[i]];
      }
      layout.fill(tile, cells.data(), n, reference, scratch);
    }
    scorer.score(tile, {&scores(begin, 0), scores.cols()}, job);
  };
  const double cost = static_cast<double>(scores.rows()) * scorer.nanoseconds();
  job.for_ranges(scores.rows(), 240, cost, score_rows);
  return scores;
}

}  // namespace rpensemble::detail
