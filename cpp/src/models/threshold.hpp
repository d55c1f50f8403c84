#pragma once

#include "learners/problem.hpp"
#include "stack/stack.hpp"

namespace rpensemble::detail {

/// Class weights, summing to 1, under which the votes on the covered rows cost least.
/// For two classes this is the thesis's rule (2.13); for more, it is applied class by class.
std::vector<double> empirical_vote_weights(const HeldOut& votes, const Problem& problem);

/// Of a stack of one family that votes, as RandomProjectionClassifier::threshold.
std::vector<double> vote_threshold(const Stack& stack);

}  // namespace rpensemble::detail
