#include "support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <random>

#include "support/check.hpp"

#ifdef _WIN32
#define NOMINMAX
#include <io.h>
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace rpensemble::detail {
namespace {

namespace fs = std::filesystem;

/// Windows' narrow encodings cannot spell every path.
std::string in_utf8(const fs::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

[[noreturn]] void fail(const char* action, const fs::path& path,
                       std::error_code cause = {errno, std::generic_category()}) {
#ifdef _WIN32
  throw fs::filesystem_error(text(action, " ", in_utf8(path)), cause);
#else
  throw fs::filesystem_error(action, path, cause);
#endif
}

#ifdef _WIN32
std::FILE* create_new(const fs::path& path) { return _wfopen(path.c_str(), L"wbx"); }
bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

void keep_access(std::FILE* /*file*/, const fs::path& path, const fs::path& earlier) {
  DWORD size = 1 << 16;  // the most that a descriptor takes
  std::string descriptor(size, '\0');
  // Some file systems have no lists of who may read.
  if (GetFileSecurityW(earlier.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size))
    SetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, descriptor.data());
}

void sync_folder(const fs::path& /*folder*/) {}
#else
std::FILE* create_new(const fs::path& path) { return std::fopen(path.c_str(), "wbx"); }
bool reach_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }

/// Only root may give a file away, but its owner may still keep its group.
void keep_owner(std::FILE* file, const fs::path& earlier) {
  struct stat status = {};
  if (stat(earlier.c_str(), &status) != 0 ||
      fchown(fileno(file), status.st_uid, status.st_gid) == 0)
    return;
  std::ignore = fchown(fileno(file), static_cast<uid_t>(-1), status.st_gid);
}

void keep_access(std::FILE* file, const fs::path& path, const fs::path& earlier) {
  keep_owner(file, earlier);
  fs::permissions(path, fs::status(earlier).permissions());
}

/// Makes a rename last through a power cut, where the file system can.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}
#endif

/// Also through a link to a file that does not exist yet. A loop of links throws.
fs::path follow_links(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail("cannot write", path, error);
  return fs::is_symlink(target, error)
             ? follow_links(target.parent_path() / fs::read_symlink(target))
             : target;
}

}  // namespace

std::uintmax_t size_of_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) fail("cannot read", path, error);
  return size;
}

std::string read_file(const fs::path& path, std::uintmax_t most) {
  std::string bytes(std::min(size_of_file(path), most), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    fail("cannot read", path);
  }
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = follow_links(path);
  std::error_code error;
  const fs::file_status earlier = fs::status(target, error);
  require(!fs::exists(earlier) || fs::is_regular_file(earlier), '"', in_utf8(path),
          "\" is a folder or a device. Give the path of a file.");
  const fs::path temporary = target.parent_path() / text(".rpensemble-", std::random_device()());
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(create_new(temporary), std::fclose);
  if (!file) fail("cannot write", path);
  try {
    // A private file stays private.
    if (fs::exists(earlier)) keep_access(file.get(), temporary, target);
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fflush(file.get()) != 0 || !reach_disk(file.get())) {
      fail("cannot write", path);
    }
    file.reset();
    fs::rename(temporary, target, error);
    if (error) fail("cannot replace", path, error);
    sync_folder(target.parent_path());
  } catch (...) {
    file.reset();
    // Windows removes no read-only file.
    fs::permissions(temporary, fs::perms::owner_write, fs::perm_options::add, error);
    fs::remove(temporary, error);
    throw;
  }
}

}  // namespace rpensemble::detail
