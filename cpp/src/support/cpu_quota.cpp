#include "support/cpu_quota.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>

namespace rpensemble::detail {
namespace {

constexpr double kUnlimited = std::numeric_limits<int>::max();

/// Version 2 keeps the quota and its period in one file, and version 1 in two.
double quota_of(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::ceil(quota / period) : kUnlimited;
}

}  // namespace

int cpu_quota(const std::filesystem::path& groups, const std::filesystem::path& membership) {
  double least = kUnlimited;
  std::ifstream lines(membership);
  // Each line is "number:controllers:path", and every group above the process's own limits it too.
  for (std::string line; std::getline(lines, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t last = line.find(':', first);
    const std::string controllers = line.substr(first, last - first);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    std::filesystem::path group = groups / controllers;
    least = std::min(least, quota_of(group));
    for (const auto& name : std::filesystem::path(line.substr(last + 1)).relative_path()) {
      least = std::min(least, quota_of(group /= name));
    }
  }
  return static_cast<int>(least);
}

}  // namespace rpensemble::detail
