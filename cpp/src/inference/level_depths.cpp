#include "inference/level_depths.hpp"

#include "data/thinning.hpp"
#include "inference/f_tests.hpp"

namespace rpensemble::detail {

LevelDepths::LevelDepths(const std::vector<double>& depths, const Contrasts& contrasts) {
  const auto logs = collect(depths, [](double depth) { return std::log(depth); });
  p_value = f_test(contrasts.fit(logs), contrasts.count());
  const Eigen::ArrayXd effects = contrasts.effects(logs);
  shares = effects.isNaN().select(1, (effects.minCoeff<Eigen::PropagateNumbers>() - effects).exp());
}

std::vector<double> in_reads(const MatrixView& X, const Depth& depth, std::vector<double> depths) {
  const std::vector<double> reads = sizes_of_reads(X, depth.exempt());
  if (reads[0] > 0) as_array(depths) /= as_array(reads);
  return depths;
}

std::vector<double> shares_to_keep(const MatrixView& X, const Depth& depth,
                                   std::vector<double> depths, const Contrasts& contrasts) {
  const LevelDepths found(in_reads(X, depth, std::move(depths)), contrasts);
  if (!found.differ()) return {};
  return collect(contrasts.study().levels().of_row, [&](int level) { return found.shares[level]; });
}

}  // namespace rpensemble::detail
