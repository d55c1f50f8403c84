#include "support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <random>

#include "support/check.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace rpensemble::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path) {
  throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

#ifdef _WIN32
std::FILE* create_new(const fs::path& path) { return _wfopen(path.c_str(), L"wbx"); }
bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
#else
std::FILE* create_new(const fs::path& path) { return std::fopen(path.c_str(), "wbx"); }
bool reach_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }
#endif

}  // namespace

std::string read_file(const fs::path& path, std::uintmax_t most) {
  std::string bytes(std::min(fs::file_size(path), most), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    fail("cannot read", path);
  }
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status earlier = fs::status(target);
  require(!fs::exists(earlier) || fs::is_regular_file(earlier), path, " is a folder or a device. ",
          "Give the path of a file.");
  const fs::path temporary = target.parent_path() / text(".rpensemble-", std::random_device()());
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(create_new(temporary), std::fclose);
  if (!file) fail("cannot write", path);
  try {
    // A private file stays private.
    if (fs::exists(earlier)) fs::permissions(temporary, earlier.permissions());
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fflush(file.get()) != 0 || !reach_disk(file.get())) {
      fail("cannot write", path);
    }
    file.reset();
    fs::rename(temporary, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace rpensemble::detail
