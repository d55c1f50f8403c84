#include "learners/product_scorer.hpp"

#include <algorithm>

namespace rpensemble::detail {
namespace {

struct ReferenceGram {
  RowMatrix matrix;
};

/// The products of every training row with the reference rows.
struct TrainingProducts {
  ReferenceFeatures reference;
  Buffer<float> values;
  std::vector<float> squares;
};

/// Those of rows [begin, end), which are not all among the reference rows.
void multiply_rows(const Features& features, const ReferenceFeatures& reference, Index begin,
                   Index end, TrainingProducts& out, Job& job) {
  const Index p = features.n_features();
  const Index n = end - begin;
  const Index stride = round_up(p, kernels::kMaxLanes);
  const LargeArray<float> padded(n * stride);
  kernels::active().transpose(features.columns(job) + begin, features.stride(), p, n, padded.data(),
                              stride);
  for (Index i = 1; i < n && stride > p; ++i) {
    std::copy_n(padded.data() + i * stride, p, padded.data() + i * p);
  }
  out.squares.resize(n);
  reference.multiply(padded.data(), n, room(out.values, n * reference.stride), out.squares.data());
}

}  // namespace

const RowMatrix& reference_gram(const TrainingSet& set, Job& job) {
  const auto make = [&] {
    const Features& features = set.features;
    const Rows& rows = set.problem.reference;
    const float* columns = features.columns(job);
    const auto feature = [&](Index f, double* out) {
      const float* column = columns + f * features.stride();
      if (std::ssize(rows) == features.n_rows()) return (void)std::copy_n(column, rows.size(), out);
      std::ranges::transform(rows, out, [=](Index row) { return column[row]; });
    };
    RowMatrix gram = gram_matrix<double>(feature, features.n_features(), std::ssize(rows), job);
    mirror(gram);
    return ReferenceGram{gram / static_cast<double>(features.n_features())};
  };
  return set.features.cache().get<ReferenceGram>(make).matrix;
}

double ProductScorer::nanoseconds() const {
  return static_cast<double>(shape_.n_reference_rows * (shape_.n_features + 200)) / 150;
}

void ProductScorer::score(const Tile& tile, const ScoreTable& out, Job& /*job*/) const {
  evaluate({tile.products, tile.squares, tile.n_rows, *tile.reference}, out);
}

std::vector<double> ProductScorer::attribute(const Comparison& comparison, Job& /*job*/) const {
  // Gauss and Legendre's rule.
  constexpr std::array kPlaces = {0.1127, 0.5, 0.8873};
  constexpr std::array kWeights = {5.0 / 18, 8.0 / 18, 5.0 / 18};
  const ReferenceFeatures& reference = *comparison.reference;
  const Index p = shape_.n_features;
  const Index n = reference.n_rows;
  const Index n_classes = shape_.n_classes;
  const Index count = comparison.n_backgrounds;
  Buffer<float> products((count + 2) * reference.stride);
  std::vector<float> squares(count + 1);
  float* own = &products[count * reference.stride];
  float* between = own + reference.stride;
  reference.multiply(comparison.backgrounds, count, products.data(), squares.data());
  reference.multiply(comparison.row, 1, own, &squares[count]);

  // For each background and class, the mean gradient is a combination of the reference rows, plus
  // a multiple of the background and one of the way from there to the row.
  const Index width = round_up(count * n_classes, kernels::kMaxLanes);
  Buffer<float> combinations(n * width);
  Eigen::MatrixXd of_background = Eigen::MatrixXd::Zero(n_classes, count);
  Eigen::MatrixXd of_way = of_background;
  for (Index b = 0; b < count; ++b) {
    float shared = 0;
    kernels::active().row_products(comparison.row, 0, 1, comparison.background(b), p, &shared, 0);
    shared /= static_cast<float>(p);
    for (std::size_t i = 0; i < kPlaces.size(); ++i) {
      const auto t = static_cast<float>(kPlaces[i]);
      for (Index r = 0; r < n; ++r)
        between[r] = std::lerp(products[b * reference.stride + r], own[r], t);
      const float square =
          t * t * squares[count] + 2 * t * (1 - t) * shared + (1 - t) * (1 - t) * squares[b];
      const Eigen::MatrixXd slopes = gradients({between, &square, 1, reference}) * kWeights[i];
      for (Index r = 0; r < n; ++r) {
        for (Index k = 0; k < n_classes; ++k) {
          combinations[r * width + b * n_classes + k] += static_cast<float>(slopes(k, r));
        }
      }
      of_background.col(b) += 2 * slopes.col(n);
      of_way.col(b) += 2 * t * slopes.col(n);
    }
  }
  std::vector<double> parts(p * n_classes);
  constexpr Index kFeatures = 240;
  Buffer<float> slopes(kFeatures * width);
  Buffer<float> by_slope(kFeatures * width);
  Eigen::ArrayXXf sums;
  for (Index first = 0; first < p; first += kFeatures) {
    const Index end = std::min(p, first + kFeatures);
    multiply({reference.columns + first * reference.stride, reference.stride, 1,
              combinations.data(), width, slopes.data(), width, end - first, n, width});
    kernels::active().transpose(slopes.data(), width, end - first, width, by_slope.data(),
                                kFeatures);
    const auto row = Eigen::ArrayXf::Map(comparison.row + first, end - first);
    sums.setZero(end - first, n_classes);
    for (Index b = 0; b < count; ++b) {
      const auto start = Eigen::ArrayXf::Map(comparison.background(b) + first, end - first);
      for (Index k = 0; k < n_classes; ++k) {
        sums.col(k) +=
            (row - start) *
            (Eigen::ArrayXf::Map(&by_slope[(b * n_classes + k) * kFeatures], end - first) +
             static_cast<float>(of_background(k, b)) * start +
             static_cast<float>(of_way(k, b)) * (row - start));
      }
    }
    Eigen::ArrayXXd::Map(&parts[first * n_classes], n_classes, end - first) =
        sums.transpose().cast<double>() / static_cast<double>(p * count);
  }
  return parts;
}

LearnerFit cross_fit_products(const TrainingSet& set, const FitToReference& fit, Job& job) {
  const Problem& problem = set.problem;
  const Features& features = set.features;
  const Rows& rows = problem.reference;
  const Index n = problem.n_rows();
  const Index size = std::ssize(rows);
  const Index n_classes = problem.n_classes();
  const RowMatrix& gram = reference_gram(set, job);

  const Index n_tested = problem.cross_fitted() ? problem.n_splits() : 0;
  std::vector<std::shared_ptr<const ProductScorer>> scorers(n_tested + 1);
  const auto fit_split = [&](Index split, Index) {
    const Rows training = set.training_rows(split < n_tested ? split : problem.n_splits());
    Rows places;
    std::vector<int> y;
    for (std::int32_t place = 0; place < size; ++place) {
      if (!std::ranges::binary_search(training, rows[place])) continue;
      places.push_back(place);
      y.push_back(problem.labels.y[rows[place]]);
    }
    scorers[split] = fit({features.n_features(), n_classes, size}, places, y, job);
  };
  job.for_each(n_tested + 1, static_cast<double>(n_tested * size * size * (size + 500)) / 200,
               fit_split);

  ReferenceFeatures reference = {size, features.n_features(), round_up(size, kernels::kMaxLanes)};
  for (Index i = 0; i < size; ++i) reference.mean_squares.push_back(static_cast<float>(gram(i, i)));
  Buffer<float> columns;
  if (size < n) {
    reference.columns = room(columns, reference.n_features * reference.stride);
    for (Index f = 0; f < reference.n_features; ++f) {
      const float* column = features.columns(job) + f * features.stride();
      std::ranges::transform(rows, &columns[f * reference.stride],
                             [=](Index row) { return column[row]; });
    }
  }

  // Each range of rows is multiplied once, and then scored by the splits that test them.
  LearnerFit result = {scorers.back(), HeldOut(problem)};
  const auto score_range = [&](Index begin, Index end, Index) {
    TrainingProducts all;
    if (size < n) multiply_rows(features, reference, begin, end, all, job);
    for (Index split = 0; split < n_tested; ++split) {
      const Rows& test = problem.splits[split].test;
      const std::span tested(std::ranges::lower_bound(test, begin),
                             std::ranges::lower_bound(test, end));
      Buffer<float> products(tested.size() * reference.stride);
      std::vector<float> squares;
      for (const Index row : tested) {
        float* out = &products[squares.size() * reference.stride];
        if (size < n) {
          std::copy_n(&all.values[(row - begin) * reference.stride], size, out);
        } else {
          Eigen::RowVectorXf::Map(out, size) = gram.row(row).head(size).cast<float>();
        }
        squares.push_back(size < n ? all.squares[row - begin] : reference.mean_squares[row]);
      }
      std::vector<double> scores(tested.size() * n_classes);
      scorers[split]->evaluate({products.data(), squares.data(), std::ssize(tested), reference},
                               {scores.data(), n_classes});
      for (Index i = 0; i < std::ssize(tested); ++i) {
        result.held_out.add(split, 0, tested[i], &scores[i * n_classes], 1);
      }
    }
  };
  const double cost = size < n ? static_cast<double>(n) * scorers.back()->nanoseconds() : 0;
  if (n_tested > 0) job.for_ranges(n, 240, cost, score_range);
  return result;
}

}  // namespace rpensemble::detail
