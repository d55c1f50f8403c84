// Ways to weigh neighbours by rank. Each is one file in schemes/ and one line in scheme.cpp.
#pragma once

#include <string_view>
#include <vector>

#include "rpensemble/matrix_view.hpp"

namespace rpensemble::detail {

struct SchemeSize {
  Index k;  ///< the number of unweighted neighbours that would suit the data
  Index n;
  double d;
  Index order;
};

struct Scheme {
  std::string_view name;
  /// At most n weights, nearest first, up to a positive factor.
  std::vector<double> (*weights)(const SchemeSize&);
  /// The size has no fixed ratio to the best unweighted k, so tuning has to use these weights.
  bool tunes_own_size = false;
};

const Scheme& find_scheme(std::string_view name);

/// The best size grows as n to this power, if the bias vanishes up to the given order.
inline double size_exponent(double d, Index order = 1) {
  return 4 * static_cast<double>(order) / (d + 4 * static_cast<double>(order));
}

/// The share q of the rows in each resample of the bagged schemes.
double resample_share(const SchemeSize& size);
/// The same as a number of rows, at least 1.
Index resample_rows(const SchemeSize& size);
/// The ranks of a bagged scheme that carry all but 1e-12 of its weight.
Index resample_reach(const SchemeSize& size, double share);

}  // namespace rpensemble::detail
