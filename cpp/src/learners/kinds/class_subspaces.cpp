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
  Index size() const { return std::ssize(rows); }
  Index stride() const { return round_up(size(), kernels::kPadding); }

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
  const Eigen::MatrixXd block = gram(result.rows, result.rows);
  const Eigen::VectorXd means = block.rowwise().mean();
  result.means.assign(means.begin(), means.end());
  result.constant = means.mean();
  RowMatrix system = padded_square(m);
  system.leftCols(m) =
      ((block.colwise() - means).rowwise() - means.transpose()).array() + result.constant;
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
    for (Index k = 0; k < shape_.n_outputs; ++k) {
      const std::vector<double> left = residuals(classes_[k], products, coordinates);
      for (Index i = 0; i < products.n_rows; ++i) out.row(i)[k] = -std::log(left[i]);
    }
  }

  Eigen::MatrixXd gradients(const Products& products) const override {
    const Index n = shape_.n_reference_rows;
    Eigen::MatrixXd result = Eigen::MatrixXd::Zero(shape_.n_outputs, n + 1);
    Buffer<float> coordinates;
    for (Index k = 0; k < shape_.n_outputs; ++k) {
      const Subspace& space = classes_[k];
      const double left = residuals(space, products, coordinates)[0];
      std::vector<float> weights(space.size());
      kernels::active().row_products(space.whitener.data(), space.stride(), space.size(),
                                     coordinates.data(), space.stride(), weights.data(), 1);
      for (Index i = 0; i < space.size(); ++i) {
        result(k, space.rows[i]) = 2 * (weights[i] + 1 / static_cast<double>(space.size())) / left;
      }
      result(k, n) = -1 / left;
    }
    return result;
  }

  Record record() const override {
    Rows rows;
    std::vector<Index> counts;
    std::vector<float> means;
    std::vector<double> constants;
    std::vector<float> whiteners;
    for (const Subspace& space : classes_) {
      append(rows, space.rows);
      counts.push_back(space.size());
      append(means, space.means);
      constants.push_back(space.constant);
      for (Index i = 0; i < space.size(); ++i) {
        std::copy_n(&space.whitener[i * space.stride()], space.size(),
                    std::back_inserter(whiteners));
      }
    }
    Record record("class_subspaces");
    record.set("rows", rows).set("counts", counts).set("means", means);
    record.set("constants", constants).set("whiteners", whiteners);
    return record;
  }

 private:
  static std::vector<double> residuals(const Subspace& space, const Products& products,
                                       Buffer<float>& coordinates) {
    const Index m = space.size();
    const Index stride = space.stride();
    std::vector<float> centred(products.n_rows * m);
    std::vector<double> left(products.n_rows);
    for (Index i = 0; i < products.n_rows; ++i) {
      double sum = 0;
      for (Index j = 0; j < m; ++j) {
        sum += products.row(i)[space.rows[j]];
        centred[i * m + j] = products.row(i)[space.rows[j]] - space.means[j];
      }
      left[i] = products.squares[i] - 2 * sum / static_cast<double>(std::max<Index>(m, 1)) +
                space.constant;
    }
    float* out = room(coordinates, products.n_rows * stride);
    multiply(
        packed_product(centred.data(), space.whitener.data(), out, products.n_rows, m, stride));
    for (Index i = 0; i < products.n_rows; ++i, out += stride) {
      float explained = 0;
      kernels::active().row_products(out, 0, 1, out, stride, &explained, 0);
      left[i] = std::max(left[i] - explained, 1e-5 * (1 + left[i]));
    }
    return left;
  }

  std::vector<Subspace> classes_;
};

class SubspaceLearner : public PlainLearner {
 public:
  explicit SubspaceLearner(Settings& settings) : penalty_(settings.take("penalty", 0.1)) {}

  SharedScorer fit(const TrainingSet& set, Index split, Key /*key*/, Job& job) const override {
    const RowMatrix& gram = set.reference_gram(job);
    const TrainedReference trained(set, split);
    std::vector<Rows> by_class(set.problem.n_outputs());
    for (std::size_t i = 0; i < trained.rows.size(); ++i)
      by_class[set.problem.study.levels().of_row[trained.rows[i]]].push_back(trained.places[i]);
    const double penalty = penalty_ * gram.diagonal().mean() + 1e-12;
    const auto fit_class = [&](const Rows& rows) { return fit_subspace(gram, rows, penalty, job); };
    return std::make_shared<ClassSubspaces>(set.shape(), collect(by_class, fit_class));
  }

 private:
  double penalty_;
};

}  // namespace

SharedLearner make_class_subspaces(Settings& settings) {
  return std::make_shared<SubspaceLearner>(settings);
}

SharedScorer read_class_subspaces(const Record& record, const ScorerShape& shape) {
  const auto counts = record.list<Index>("counts", shape.n_outputs);
  require_stored(all_below(counts, shape.n_reference_rows + 1), "counts");
  const auto rows = record.list<std::int32_t>("rows", sum_of(counts));
  require_stored(all_below(rows, shape.n_reference_rows), "rows");
  const auto means = record.list<float>("means", std::ssize(rows));
  const auto constants = record.list<double>("constants", shape.n_outputs);
  const auto whiteners = record.list<float>(
      "whiteners", std::inner_product(counts.begin(), counts.end(), counts.begin(), Index{0}));
  std::vector<Subspace> classes;
  const float* next = whiteners.data();
  for (Index k = 0, first = 0; k < shape.n_outputs; first += counts[k++]) {
    const Index m = counts[k];
    Subspace& space =
        classes.emplace_back(Subspace{{rows.begin() + first, rows.begin() + first + m},
                                      {means.begin() + first, means.begin() + first + m},
                                      constants[k]});
    space.whitener.resize(m * space.stride());
    for (Index i = 0; i < m; ++i, next += m)
      std::copy_n(next, m, &space.whitener[i * space.stride()]);
  }
  return std::make_shared<ClassSubspaces>(shape, std::move(classes));
}

}  // namespace rpensemble::detail
