#include "study/link.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {

Link Link::read(const Record& family, Index n_outputs) {
  return {family.between("logarithmic", false, true),
          family.list<double>("baseline", n_outputs),
          family.value<double>("pseudocount"),
          family.list<double>("center", n_outputs),
          family.value<double>("scale"),
          family.value<double>("damping")};
}

void Link::store(Record& family) const {
  family.set("logarithmic", logarithmic).set("baseline", baseline).set("pseudocount", pseudocount);
  family.set("center", center).set("scale", scale).set("damping", damping);
}

void Link::apply(const double* scores, double* evidence) const {
  constexpr double kFurthest = 20;
  const Index n_outputs = std::ssize(center);
  for (Index k = 0; k < n_outputs; ++k) {
    const double value = logarithmic ? scores[k] : std::log(scores[k] / baseline[k] + pseudocount);
    evidence[k] = (value - center[k]) / scale;
  }
  if (!(damping > 0)) return;
  const double highest = *std::max_element(evidence, evidence + n_outputs);
  for (Index k = 0; k < n_outputs; ++k) {
    const double behind = (highest - evidence[k]) / damping;
    evidence[k] = behind == 0 ? 0 : -damping * std::log1p(std::min(kFurthest, behind));
  }
}

}  // namespace rpensemble::detail
