// The plain k-nearest-neighbour vote.
#include "neighbors/scheme.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> uniform_weights(const SchemeSize& size) { return std::vector(size.k, 1.0); }

}  // namespace

extern const Scheme kUniform = {"uniform", uniform_weights};

}  // namespace rpensemble::detail
