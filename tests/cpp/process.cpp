// The library among the other things that a process does.
#include <filesystem>
#include <fstream>
#include <limits>
#include <random>

#include "support/cpu_quota.hpp"
#include "testing.hpp"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace testing {
namespace {

TEST(the_tightest_quota_above_the_process_counts) {
  const auto root =
      std::filesystem::temp_directory_path() / detail::text("groups-", std::random_device()());
  const auto write = [&](const char* name, const char* content) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  };
  const auto quota = [&](const char* membership) {
    write("membership", membership);
    return detail::cpu_quota(root, root / "membership");
  };
  write("cpu.max", "max 100000\n");
  write("pod/cpu.max", "250000 100000\n");
  write("pod/job/cpu.max", "800000 100000\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(quota("0::/\n") == std::numeric_limits<int>::max());
  CHECK(quota("0::/pod/job\n") == 3);
  CHECK(quota("5:memory:/pod\n4:cpu,cpuacct:/elsewhere\n") == 1);
  std::filesystem::remove_all(root);
}

#ifndef RPENSEMBLE_TESTS_CANNOT_FORK
TEST(a_forked_child_fits_on_several_threads) {
  const Blobs blobs(600, 20);
  const auto fit = [&] {
    return RandomProjectionClassifier::fit(blobs.data(), small_options(), {.n_threads = 2})
        .serialize();
  };
  const std::string expected = fit();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(fit() == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0 && fit() == expected);
}
#endif

}  // namespace
}  // namespace testing
