// Each class is modelled alone, as in SIMCA and regularised discriminant analysis. A row's score is
// minus the logarithm of what a ridge regression on the class's centred rows leaves of it: its
// Mahalanobis distance under the class's scatter plus the penalty.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/cholesky.hpp"
#include "learners/product_scorer.hpp"

namespace rpensemble::detail {
namespace {

struct Subspace {
  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] Index stride() const { return round_up(size(), kernels::kMaxLanes); }

  /// Among the reference rows.
  Rows rows;
  /// Each row's product with the class's mean, and the mean's square.
  std::vector<float> means;
  double constant = 0;
  /// size x stride: from centred products to coordinates, whose squares sum to what is explained.
  Buffer<float> whitener;
};

Subspace fit_subspace(const RowMatrix& gram, Rows rows, double penalty, Job& job) {
  Subspace result = {.rows = std::move(rows)};
  const Index m = result.size();
  if (m == 0) return result;
  const Eigen::MatrixXd own = gram(result.rows, result.rows);
  const Eigen::VectorXd means = own.rowwise().mean();
  result.means.assign(means.begin(), means.end());
  result.constant = means.mean();
  RowMatrix system = padded_square(m);
  system.leftCols(m) =
      ((own.colwise() - means).rowwise() - means.transpose()).array() + result.constant;
  system.diagonal().array() += penalty;
  const RowMatrix inverse = Cholesky(std::move(system), job).inverse(job);
  result.whitener.resize(m * result.stride());
  for (Index r = 0; r < inverse.rows(); ++r) {
    const double mean = inverse.row(r).head(m).mean();
    for (Index i = 0; i < m; ++i) {
      result.whitener[i * result.stride() + r] = static_cast<float>(inverse(r, i) - mean);
    }
  }
  return result;
}

class ClassSubspaces : public ProductScorer {
 public:
  ClassSubspaces(const ScorerShape& shape, std::vector<Subspace> classes)
      : ProductScorer(shape), classes_(std::move(classes)) {}

  void evaluate(const Products& products, const ScoreTable& out) const override {
    Buffer<float> coordinates;
    for (Index k = 0; k < shape_.n_classes; ++k) {
      const std::vector<double> left = residuals(classes_[k], products, coordinates);
      for (Index i = 0; i < products.n_rows; ++i) out.row(i)[k] = -std::log(left[i]);
    }
  }

  [[nodiscard]] Eigen::MatrixXd gradients(const Products& products) const override {
    const Index n = shape_.n_reference_rows;
    Eigen::MatrixXd result = Eigen::MatrixXd::Zero(shape_.n_classes, n + 1);
    Buffer<float> coordinates;
    for (Index k = 0; k < shape_.n_classes; ++k) {
      const Subspace& own = classes_[k];
      const double left = residuals(own, products, coordinates)[0];
      std::vector<float> weights(own.size());
      kernels::active().row_products(own.whitener.data(), own.stride(), own.size(),
                                     coordinates.data(), own.stride(), weights.data(), 1);
      for (Index i = 0; i < own.size(); ++i) {
        result(k, own.rows[i]) = 2 * (weights[i] + 1 / static_cast<double>(own.size())) / left;
      }
      result(k, n) = -1 / left;
    }
    return result;
  }

  [[nodiscard]] Record record() const override {
    Rows rows;
    std::vector<Index> counts;
    std::vector<float> means;
    std::vector<double> constants;
    std::vector<float> whiteners;
    for (const Subspace& own : classes_) {
      rows.insert(rows.end(), own.rows.begin(), own.rows.end());
      counts.push_back(own.size());
      means.insert(means.end(), own.means.begin(), own.means.end());
      constants.push_back(own.constant);
      for (Index i = 0; i < own.size(); ++i) {
        std::copy_n(&own.whitener[i * own.stride()], own.size(), std::back_inserter(whiteners));
      }
    }
    Record record("class_subspaces");
    record.set("rows", rows).set("counts", counts).set("means", means);
    record.set("constants", constants).set("whiteners", whiteners);
    return record;
  }

 private:
  static std::vector<double> residuals(const Subspace& own, const Products& products,
                                       Buffer<float>& coordinates) {
    const Index m = own.size();
    const Index stride = own.stride();
    std::vector<float> centred(products.n_rows * m);
    std::vector<double> left(products.n_rows);
    for (Index i = 0; i < products.n_rows; ++i) {
      double sum = 0;
      for (Index j = 0; j < m; ++j) {
        sum += products.row(i)[own.rows[j]];
        centred[i * m + j] = products.row(i)[own.rows[j]] - own.means[j];
      }
      left[i] =
          products.squares[i] - 2 * sum / static_cast<double>(std::max<Index>(m, 1)) + own.constant;
    }
    float* out = room(coordinates, products.n_rows * stride);
    multiply({centred.data(), m, 1, own.whitener.data(), stride, out, stride, products.n_rows, m,
              stride});
    for (Index i = 0; i < products.n_rows; ++i, out += stride) {
      float explained = 0;
      kernels::active().row_products(out, 0, 1, out, stride, &explained, 0);
      left[i] = std::max(left[i] - explained, 1e-5 * (1 + left[i]));
    }
    return left;
  }

  std::vector<Subspace> classes_;
};

}  // namespace

LearnerFit fit_class_subspaces(const TrainingSet& set, const LearnerSettings& settings, Job& job) {
  const RowMatrix& gram = reference_gram(set, job);
  const double penalty = settings.penalty * gram.diagonal().mean() + 1e-12;
  const auto fit = [&](const ScorerShape& shape, const Rows& places, const std::vector<int>& y,
                       Job& own) {
    std::vector<Rows> by_class(shape.n_classes);
    for (std::size_t i = 0; i < y.size(); ++i) by_class[y[i]].push_back(places[i]);
    std::vector<Subspace> classes;
    classes.reserve(by_class.size());
    for (Rows& rows : by_class)
      classes.push_back(fit_subspace(gram, std::move(rows), penalty, own));
    return std::make_shared<ClassSubspaces>(shape, std::move(classes));
  };
  return cross_fit_products(set, fit, job);
}

SharedScorer read_class_subspaces(const Record& record, const ScorerShape& shape) {
  const auto counts = record.list<Index>("counts", shape.n_classes);
  require_stored(all_below(counts, shape.n_reference_rows + 1), "counts");
  const auto rows = record.list<std::int32_t>("rows", std::reduce(counts.begin(), counts.end()));
  require_stored(all_below(rows, shape.n_reference_rows), "rows");
  const auto means = record.list<float>("means", std::ssize(rows));
  const auto constants = record.list<double>("constants", shape.n_classes);
  const auto whiteners = record.list<float>(
      "whiteners", std::inner_product(counts.begin(), counts.end(), counts.begin(), Index{0}));
  std::vector<Subspace> classes;
  const float* next = whiteners.data();
  for (Index k = 0, first = 0; k < shape.n_classes; first += counts[k++]) {
    const Index m = counts[k];
    Subspace& own =
        classes.emplace_back(Subspace{{rows.begin() + first, rows.begin() + first + m},
                                      {means.begin() + first, means.begin() + first + m},
                                      constants[k]});
    own.whitener.resize(m * own.stride());
    for (Index i = 0; i < m; ++i, next += m) std::copy_n(next, m, &own.whitener[i * own.stride()]);
  }
  return std::make_shared<ClassSubspaces>(shape, std::move(classes));
}

}  // namespace rpensemble::detail
