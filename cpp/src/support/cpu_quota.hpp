#pragma once

#include <filesystem>

namespace rpensemble::detail {

/// The processors' worth of time that Linux's control groups allow this process, as in a container,
/// rounded up. The largest int if they set no limit.
int cpu_quota(const std::filesystem::path& groups = "/sys/fs/cgroup",
              const std::filesystem::path& membership = "/proc/self/cgroup");

}  // namespace rpensemble::detail
