#include "stack/importances.hpp"

#include <Eigen/Core>
#include <cmath>

namespace rpensemble::detail {
namespace {

constexpr Index kProbes = 24;
constexpr Index kBackgrounds = 8;

/// The root mean square, over some reference rows, of what each feature adds to their scores.
std::vector<double> typical_parts(const Scorer& scorer, const Predictor::Branch& branch,
                                  const Reference& reference, const Buffer<float>& probes,
                                  Job& job) {
  const Index p = branch.whole->n_features();
  const Rows chosen = reference.in_proportion(kBackgrounds);
  const Buffer<float> backgrounds = transformed_reference(reference, chosen, *branch.whole);
  std::vector<double> sums(p);
  const auto squared_parts = [&](Index probe, Index) {
    const std::vector<double> parts = scorer.attribute(
        {&probes[probe * p], backgrounds.data(), std::ssize(chosen), p, &branch.reference}, job);
    const auto by_output = Eigen::ArrayXXd::Map(parts.data(), std::ssize(parts) / p, p);
    Eigen::ArrayXd squares(p);
    for (Index f = 0; f < p; ++f)
      squares[f] = (by_output.col(f) - by_output.col(f).mean()).square().sum();
    return squares;
  };
  const auto add = [&](Index, const Eigen::ArrayXd& squares) { as_array(sums) += squares; };
  const double cost = 100.0 * static_cast<double>(p * job.n_threads());
  job.for_each_in_order(std::ssize(probes) / p, job.n_threads(), cost, squared_parts, add);
  for (double& sum : sums) sum = std::sqrt(sum);
  return sums;
}

}  // namespace

Buffer<float> transformed_reference(const Reference& reference, const Rows& rows,
                                    const Transform& transform) {
  Buffer<float> features(rows.size() * transform.n_features());
  transform.apply(OwnedMatrix(reference.rows.view(), rows).view(), features.data());
  return features;
}

std::vector<double> column_importances(const Predictor& predictor, Job& job) {
  const Stack& stack = predictor.stack();
  const std::vector<double> shares = stack.shares();
  std::vector<double> result(stack.families[0].transform->scaler->n_columns());
  for (const Predictor::Branch& branch : predictor.branches()) {
    const Scaler& scaler = *branch.whole->scaler;
    Buffer<float> probes;
    for (const Index m : branch.families) {
      const Scorer& scorer = *stack.families[m].scorer;
      std::vector<double> parts = scorer.slopes(job);
      if (!scorer.knows_slopes()) {
        if (probes.empty())
          probes = transformed_reference(*stack.reference, stack.reference->in_proportion(kProbes),
                                         *branch.whole);
        parts = typical_parts(scorer, branch, *stack.reference, probes, job);
      } else {
        as_array(parts) *= as_array(scaler.spreads());
      }
      // The floor makes the shares equal where nothing responds to anything.
      for (double& value : parts) value += 1e-300;
      const double total = sum_of(parts);
      for (double& value : parts) value = value / total * shares[m];
      scaler.add_by_column(parts, result);
    }
  }
  return result;
}

}  // namespace rpensemble::detail
