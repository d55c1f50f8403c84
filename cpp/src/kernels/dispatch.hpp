#pragma once

#include <vector>

#include "kernels/table.hpp"

namespace rpensemble::kernels {

/// The builds that this processor runs, narrowest first.
std::vector<const Table*> available();

/// The widest of those that RPENSEMBLE_SIMD allows, chosen once.
const Table& active();

}  // namespace rpensemble::kernels
