#pragma once

#include <algorithm>
#include <chrono>

/// The quickest of as many runs as fit the budget, and at least one.
template <class Call>
double best_seconds(const Call& call, double budget) {
  using Clock = std::chrono::steady_clock;
  double best = 1e300;
  for (double total = 0; total < budget;) {
    const auto start = Clock::now();
    call();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}
