// Scores and searches against refitting and brute force.
#include <Eigen/LU>
#include <algorithm>

#include "testing.hpp"

namespace testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Z has a column for each row. Row `left_out` is classified from the others.
int gaussian_class(const MatrixXd& Z, const std::vector<int>& y, Index left_out, bool quadratic) {
  const int n_classes = std::ranges::max(y) + 1;
  std::vector<VectorXd> gaps;
  std::vector<MatrixXd> covariances;
  MatrixXd pooled = MatrixXd::Zero(Z.rows(), Z.rows());
  for (int k = 0; k < n_classes; ++k) {
    std::vector<Index> own;
    for (Index i = 0; i < Z.cols(); ++i) {
      if (y[i] == k && i != left_out) own.push_back(i);
    }
    MatrixXd centred = Z(Eigen::indexing::all, own);
    const VectorXd mean = centred.rowwise().mean();
    centred.colwise() -= mean;
    const MatrixXd scatter = centred * centred.transpose();
    gaps.emplace_back(Z.col(left_out) - mean);
    covariances.emplace_back(scatter / static_cast<double>(own.size() - 1));
    pooled += scatter / static_cast<double>(Z.cols() - 1 - n_classes);
  }
  std::vector<double> scores;
  for (int k = 0; k < n_classes; ++k) {
    const auto factor = (quadratic ? covariances[k] : pooled).partialPivLu();
    scores.push_back(2 * std::log(std::ranges::count(y, k)) - std::log(factor.determinant()) -
                     gaps[k].dot(factor.solve(gaps[k])));
  }
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

int neighbour_class(const MatrixXd& Z, const std::vector<int>& y, Index left_out, Index k) {
  std::vector<std::pair<double, int>> others;
  for (Index i = 0; i < Z.cols(); ++i) {
    if (i != left_out) others.emplace_back((Z.col(i) - Z.col(left_out)).norm(), y[i]);
  }
  std::ranges::sort(others);
  std::vector<int> votes(std::ranges::max(y) + 1);
  for (Index rank = 0; rank < k; ++rank) ++votes[others[rank].second];
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

TEST(leave_one_out_equals_refitting) {
  for (const auto& [d, n_classes] : {std::pair(1, 2), {5, 2}, {7, 4}}) {
    const Blobs blobs(61, 9, n_classes, 1);
    const Blobs projection(d, 9, 1, 0, 1);
    const MatrixXd Z = MatrixXd::Map(projection.values.data(), 9, d).transpose() *
                       MatrixXd::Map(blobs.values.data(), 9, blobs.n);
    for (const std::string base : {"lda", "qda", "knn"}) {
      double mistakes = 0;
      for (Index i = 0; i < blobs.n; ++i) {
        const int label = base == "knn" ? neighbour_class(Z, blobs.y, i, 15)
                                        : gaussian_class(Z, blobs.y, i, base == "qda");
        mistakes += label != blobs.y[i] ? 1 : 0;
      }
      const RandomProjectionOptions options = {
          .base = {base}, .error = ErrorEstimate::leave_one_out, .n_neighbors = {15}};
      CHECK(std::round(score_projections(blobs.data(), projection.X(), d, options)[0] * 61) ==
            mistakes);
    }
  }
}

TEST(search_equals_brute_force) {
  for (const Index d : {1, 3, 20}) {
    Blobs blobs(700, d);
    for (Index i = 0; i < 300 * d; ++i) blobs.values[i] = std::round(blobs.values[i]);
    const Blobs queries(9, d, 2, 4, 1);
    const auto model = WeightedNeighborsClassifier::fit(
        blobs.data(), {.n_neighbors = 1, .scaling = Scaling::none});
    for (const Index k : {1, 25, 200, 700}) {
      const Neighbors found = model.kneighbors(queries.X(), k);
      for (Index q = 0; q < queries.n; ++q) {
        VectorXd exact = (MatrixXd::Map(blobs.values.data(), d, blobs.n).colwise() -
                          VectorXd::Map(&queries.values[q * d], d))
                             .colwise()
                             .norm();
        for (Index i = q * k; i < (q + 1) * k; ++i)
          CHECK(std::abs(exact[found.rows[i]] - found.distances[i]) < 1e-12);
        std::sort(exact.begin(), exact.end());
        CHECK((exact.head(k) - VectorXd::Map(&found.distances[q * k], k)).norm() < 1e-11);
      }
    }
  }
}

}  // namespace
}  // namespace testing
