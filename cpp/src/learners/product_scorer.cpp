#include "learners/product_scorer.hpp"

#include <algorithm>

namespace rpensemble::detail {

TrainedReference::TrainedReference(const TrainingSet& set, Index split) {
  const Rows& all = set.problem.reference;
  std::ranges::set_intersection(all, set.training_rows(split), std::back_inserter(rows));
  places = collect(rows, [&](Index row) { return place_among(all, row); });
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
  const Index n_outputs = shape_.n_outputs;
  const Index count = comparison.n_backgrounds;
  Buffer<float> products((count + 2) * reference.stride);
  std::vector<float> squares(count + 1);
  float* of_row = &products[count * reference.stride];
  float* between = of_row + reference.stride;
  reference.multiply(comparison.backgrounds, count, products.data(), squares.data());
  reference.multiply(comparison.row, 1, of_row, &squares[count]);

  // For each background and output, the mean gradient is a combination of the reference rows, plus
  // a multiple of the background and one of the way from there to the row.
  const Index width = round_up(count * n_outputs, kernels::kPadding);
  Buffer<float> combinations(n * width);
  Eigen::MatrixXd of_background = Eigen::MatrixXd::Zero(n_outputs, count);
  Eigen::MatrixXd of_way = of_background;
  for (Index b = 0; b < count; ++b) {
    float shared = 0;
    kernels::active().row_products(comparison.row, 0, 1, comparison.background(b), p, &shared, 0);
    shared /= static_cast<float>(p);
    // With whole cells exchanged, the mean square moves along a straight line as the products do.
    if (comparison.exchanges_cells) shared = (squares[count] + squares[b]) / 2;
    for (std::size_t i = 0; i < kPlaces.size(); ++i) {
      const auto t = static_cast<float>(kPlaces[i]);
      for (Index r = 0; r < n; ++r)
        between[r] = std::lerp(products[b * reference.stride + r], of_row[r], t);
      const float square =
          t * t * squares[count] + 2 * t * (1 - t) * shared + (1 - t) * (1 - t) * squares[b];
      const Eigen::MatrixXd slopes = gradients({between, &square, 1, reference}) * kWeights[i];
      for (Index r = 0; r < n; ++r) {
        for (Index k = 0; k < n_outputs; ++k) {
          combinations[r * width + b * n_outputs + k] += static_cast<float>(slopes(k, r));
        }
      }
      of_background.col(b) += 2 * slopes.col(n);
      of_way.col(b) += (comparison.exchanges_cells ? 1 : 2 * t) * slopes.col(n);
    }
  }
  std::vector<double> parts(p * n_outputs);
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
    sums.setZero(end - first, n_outputs);
    for (Index b = 0; b < count; ++b) {
      const auto start = Eigen::ArrayXf::Map(comparison.background(b) + first, end - first);
      for (Index k = 0; k < n_outputs; ++k) {
        sums.col(k) +=
            (row - start) *
            (Eigen::ArrayXf::Map(&by_slope[(b * n_outputs + k) * kFeatures], end - first) +
             static_cast<float>(of_background(k, b)) * start +
             static_cast<float>(of_way(k, b)) * (row - start));
      }
    }
    Eigen::ArrayXXd::Map(&parts[first * n_outputs], n_outputs, end - first) =
        sums.transpose().cast<double>() / static_cast<double>(p * count);
  }
  return parts;
}

}  // namespace rpensemble::detail
