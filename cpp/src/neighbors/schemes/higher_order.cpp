// Weights, some negative, that cancel the first r - 1 terms of the bias. With e_l = 1 + 2 l / d and
// A[l][i] = (i / K)^e_l - ((i - 1) / K)^e_l for l = 0..r, they are w = A^T c, where
// (A w)_0 = 1 / K, (A w)_l = 0 for 0 < l < r, and e . c = 0 makes them taper to zero at rank K.
#include <Eigen/QR>
#include <utility>

#include "neighbors/scheme.hpp"
#include "support/check.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> higher_order_weights(const SchemeSize& size) {
  const Index reach = size.k;
  const Index r = size.order;
  require(reach > r, "Weights of order ", r, " need at least ", r + 1,
          " neighbours, but there are ", reach,
          ". Raise n_neighbors, add rows or lower the order.");
  // The rows of A are nearly parallel in high dimension. Orthogonalising them, A^T = Q R, in
  // extended precision keeps the constraints, which the normal equations would lose.
  using Matrix = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<long double, Eigen::Dynamic, 1>;
  Matrix transposed(reach, r + 1);
  Vector exponents(r + 1);
  for (Index l = 0; l <= r; ++l) {
    exponents[l] = 1 + 2 * static_cast<long double>(l) / size.d;
    long double previous = 0;
    for (Index i = 0; i < reach; ++i) {
      const long double power = std::pow(static_cast<long double>(i + 1) / reach, exponents[l]);
      transposed(i, l) = power - std::exchange(previous, power);
    }
  }
  const Eigen::HouseholderQR<Matrix> qr(transposed);
  const Matrix lower = qr.matrixQR().topRows(r + 1).transpose();
  const auto triangle = lower.triangularView<Eigen::Lower>();
  // w = Q z: the first r entries of R^T z are fixed, and z is orthogonal to R^-T e.
  const Vector taper = triangle.solve(exponents);
  Vector z = Vector::Zero(reach);
  z.head(r + 1) = triangle.solve(Vector::Unit(r + 1, 0));
  z[r] = -z.head(r).dot(taper.head(r)) / taper[r];
  const Eigen::VectorXd result = Vector(qr.householderQ() * z).cast<double>();
  require(result.allFinite() && result.sum() > 0, "Weights of order ", r, " cannot be computed in ",
          size.d, " dimensions. Lower the order, or use weights='optimal'.");
  return {result.begin(), result.end()};
}

}  // namespace

extern const Scheme kHigherOrder = {"higher_order", higher_order_weights, true};

}  // namespace rpensemble::detail
