// Failures throw std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rpensemble::detail {

std::uintmax_t size_of_file(const std::filesystem::path& path);
/// The first `most` bytes, or all if there are fewer.
std::string read_file(const std::filesystem::path& path, std::uintmax_t most = UINTMAX_MAX);

/// Writes beside the file and then renames, so that a reader finds the old file or the new, whole.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace rpensemble::detail
