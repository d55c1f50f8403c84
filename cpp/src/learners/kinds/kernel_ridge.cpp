// Least squares with a kernel that falls with the distance between rows.
#include <algorithm>
#include <bit>
#include <cmath>

#include "learners/least_squares.hpp"
#include "learners/product_scorer.hpp"

namespace rpensemble::detail {
namespace {

/// exp(-D / bandwidth) or exp(-sqrt(D / bandwidth)), for a mean squared difference D.
struct Kernel {
  /// From products with the reference rows, in place.
  void apply(float square, const ReferenceFeatures& reference, float* values) const {
    const auto rate = static_cast<float>(1 / bandwidth);
    for (Index r = 0; r < reference.n_rows; ++r) {
      const float scaled =
          std::max(square + reference.mean_squares[r] - 2 * values[r], 0.0F) * rate;
      values[r] = exponential ? -std::sqrt(scaled) : -scaled;
    }
    kernels::active().exponentials(values, reference.n_rows);
  }

  bool exponential;
  double bandwidth;
};

class KernelRidge : public ProductScorer {
 public:
  KernelRidge(const ScorerShape& shape, Kernel kernel, std::vector<float> coefficients,
              std::vector<double> intercepts)
      : ProductScorer(shape),
        kernel_(kernel),
        coefficients_(std::move(coefficients)),
        intercepts_(std::move(intercepts)) {}

  void evaluate(const Products& products, const ScoreTable& out) const override {
    const Index n = shape_.n_reference_rows;
    const Index n_free = shape_.n_outputs - 1;
    std::vector<float> values(n + n_free);
    for (Index i = 0; i < products.n_rows; ++i) {
      std::copy_n(products.row(i), n, values.data());
      kernel_.apply(products.squares[i], products.reference, values.data());
      kernels::active().row_products(coefficients_.data(), n, n_free, values.data(), n, &values[n],
                                     1);
      for (Index k = 0; k < n_free; ++k) out.row(i)[k + 1] = values[n + k] + intercepts_[k];
      complete_scores(out.row(i), shape_.n_outputs);
    }
  }

  Eigen::MatrixXd gradients(const Products& products) const override {
    const Index n = shape_.n_reference_rows;
    std::vector<float> values(products.values, products.values + n);
    kernel_.apply(products.squares[0], products.reference, values.data());
    Eigen::MatrixXd result = Eigen::MatrixXd::Zero(shape_.n_outputs, n + 1);
    for (Index r = 0; r < n; ++r) {
      // Minus the slope in D.
      const double value = values[r];
      const double fall = value / kernel_.bandwidth /
                          (kernel_.exponential ? std::max(-2 * std::log(value), 0.01) : 1);
      for (Index k = 1; k < shape_.n_outputs; ++k)
        result(k, r) = 2 * fall * coefficients_[(k - 1) * n + r];
      complete_scores(result.col(r).data(), shape_.n_outputs);
      result.col(n) -= result.col(r) / 2;
    }
    return result;
  }

  Record record() const override {
    Record record("kernel_ridge");
    record.set("exponential", kernel_.exponential).set("bandwidth", kernel_.bandwidth);
    record.set("coefficients", coefficients_).set("intercepts", intercepts_);
    return record;
  }

 private:
  Kernel kernel_;
  /// [output after the first][reference row]
  std::vector<float> coefficients_;
  std::vector<double> intercepts_;
};

/// Between rows that differ.
double median_squared_distance(const RowMatrix& gram) {
  const Index n = gram.rows();
  std::vector<float> distances;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double distance = gram(i, i) + gram(j, j) - 2 * gram(i, j);
      if (distance > 1e-9) distances.push_back(static_cast<float>(distance));
    }
  }
  return distances.empty() ? 1 : upper_median(distances);
}

struct MedianDistance {
  double squared;
};

/// A kernel, and its values between the reference rows. No outcome has a part in them.
struct KernelMatrix {
  Kernel kernel;
  RowMatrix values;
};

class KernelLearner : public PlainLearner {
 public:
  explicit KernelLearner(Settings& settings)
      : penalty_(settings.take("penalty", 0.1)),
        decay_(settings.take("decay", 1.0)),
        exponential_(settings.take("exponential", false)) {}

  SharedScorer fit(const TrainingSet& set, Index split, Key /*key*/, Job& job) const override {
    const auto& [kernel, values] =
        set.features.cache().get<KernelMatrix>([&] { return evaluate_kernel(set, job); },
                                               derive(std::bit_cast<Key>(decay_), exponential_));
    const TrainedReference trained(set, split);
    const auto [coefficients, intercepts] = fit_dual(
        values, trained.places, set.problem.study.outcome().targets(trained.rows), penalty_, job);
    return std::make_shared<KernelRidge>(
        set.shape(), kernel,
        std::vector<float>(coefficients.data(), coefficients.data() + coefficients.size()),
        std::vector<double>(intercepts.begin(), intercepts.end()));
  }

 private:
  KernelMatrix evaluate_kernel(const TrainingSet& set, Job& job) const {
    const RowMatrix& gram = set.reference_gram(job);
    const ReferenceFeatures& reference = set.reference_features(job);
    const Index n = gram.rows();
    const auto median = set.features.cache().get<MedianDistance>(
        [&] { return MedianDistance{median_squared_distance(gram)}; });
    KernelMatrix result = {{exponential_, median.squared / std::pow(decay_, exponential_ ? 2 : 1)},
                           RowMatrix(n, n)};
    for (Index i = 0; i < n; ++i) {
      Eigen::RowVectorXf row = gram.row(i).head(n).cast<float>();
      result.kernel.apply(reference.mean_squares[i], reference, row.data());
      result.values.row(i) = row.cast<double>();
    }
    return result;
  }

  double penalty_;
  /// The kernel falls by this many powers of e at the median distance between rows.
  double decay_;
  /// It falls with the distance, not with its square.
  bool exponential_;
};

}  // namespace

SharedLearner make_kernel_ridge(Settings& settings) {
  return std::make_shared<KernelLearner>(settings);
}

SharedScorer read_kernel_ridge(const Record& record, const ScorerShape& shape) {
  const Index n_free = shape.n_outputs - 1;
  return std::make_shared<KernelRidge>(
      shape, Kernel{record.between("exponential", false, true), record.value<double>("bandwidth")},
      record.list<float>("coefficients", n_free * shape.n_reference_rows),
      record.list<double>("intercepts", n_free));
}

}  // namespace rpensemble::detail
