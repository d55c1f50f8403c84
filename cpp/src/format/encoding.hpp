// Records as bytes: the payload of a model file, as docs/model-file.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "format/record.hpp"

namespace rpensemble::detail {

/// Equal records are written once.
std::string encode(const Record& root);
Record decode(std::string_view bytes);

}  // namespace rpensemble::detail
