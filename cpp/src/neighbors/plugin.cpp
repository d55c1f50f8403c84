// k = (d / (16 v))^(d / (d + 4)) n^(4 / (d + 4)), where v is the mean squared bias constant on the
// decision boundary. Pilot votes of k0 and k0 / 4 neighbours, leaving the row out, estimate it.
#include <algorithm>
#include <array>
#include <cmath>

#include "neighbors/leave_out.hpp"
#include "neighbors/scheme.hpp"
#include "neighbors/tuning.hpp"

namespace rpensemble::detail {

std::optional<Index> plugin_k(const Neighborhood& neighborhood, const Study& study, Key seed,
                              Job& job) {
  constexpr Index kMostPilotRows = 20'000;
  constexpr double kChiSquared95 = 3.84;
  const Index n_classes = neighborhood.n_classes();
  const auto n = static_cast<double>(neighborhood.n_rows());
  const auto d = static_cast<double>(neighborhood.dimension);
  const double growth = std::pow(n, size_exponent(d));
  const std::array<Index, 2> ks = {std::llround(growth) / 4, std::llround(growth)};
  // The theory is for the boundary where two classes are equally likely.
  const bool equal_costs = std::ranges::min(neighborhood.costs) == 1;
  if (ks[0] < 1 || n_classes != 2 || !equal_costs) return std::nullopt;
  const auto small = static_cast<double>(ks[0]);
  const auto large = static_cast<double>(ks[1]);

  Rows rows = study.sample(numbers_below(neighborhood.n_rows()), kMostPilotRows,
                           derive(seed, Stream::subsample));
  LeaveOut leave_out(neighborhood.class_counts, study.groups());
  leave_out.sort_for_search(rows);
  Searcher searcher;
  double sum = 0;
  Index n_on_boundary = 0;
  job.for_each(std::ssize(rows), Threads::one, [&](Index i, Index) {
    std::array<double, 4> votes = {};
    const auto count = [&](Index, const Nearest& nearest) {
      leave_out.class_counts().count(nearest, ks, votes.data());
    };
    leave_out.search(searcher, neighborhood.index, rows[i], ks.back(), count, job);
    const double share = votes[2] / large;
    if (large * std::pow(share - 0.5, 2) > kChiSquared95 * share * (1 - share)) return;
    sum += std::pow(share - votes[0] / small, 2);
    ++n_on_boundary;
  });
  if (n_on_boundary == 0) return std::nullopt;

  const double noise = (1 / small - 1 / large) / 4;
  const double step = std::pow(large / n, 2 / d) - std::pow(small / n, 2 / d);
  const double v = (sum / static_cast<double>(n_on_boundary) - noise) / (step * step);
  if (v <= 0) return std::nullopt;
  return static_cast<Index>(std::clamp(std::pow(d / (16 * v), d / (d + 4)) * growth, 1.0, n / 2));
}

}  // namespace rpensemble::detail
