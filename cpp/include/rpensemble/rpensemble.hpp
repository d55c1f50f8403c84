// The whole library.
#pragma once

#include "rpensemble/auto_projection.hpp"
#include "rpensemble/build_info.hpp"
#include "rpensemble/distributed.hpp"
#include "rpensemble/errors.hpp"
#include "rpensemble/evidence.hpp"
#include "rpensemble/local_neighbors.hpp"
#include "rpensemble/random_projection.hpp"
#include "rpensemble/signature.hpp"
#include "rpensemble/weighted_neighbors.hpp"
