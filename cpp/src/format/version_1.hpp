#pragma once

#include <string_view>

#include "format/record.hpp"

namespace rpensemble::detail {

/// The payload of a version-1 file, as today's "model" record.
Record migrate_version_1(std::string_view payload);

}  // namespace rpensemble::detail
