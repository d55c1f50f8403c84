// The model file, as docs/model-file.md describes it: a header, and the records of schema.hpp.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "format/record.hpp"

namespace rpensemble::detail {

std::string to_file_bytes(const Record& model);

/// The "model" record of a file of any version.
Record from_file_bytes(std::string_view bytes);
Record read_model_file(const std::filesystem::path& path);

}  // namespace rpensemble::detail
