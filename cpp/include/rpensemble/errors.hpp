// The exceptions of the library. Running out of memory throws std::bad_alloc.
#pragma once

#include <stdexcept>

namespace rpensemble {

/// Data or options that cannot be used. The message gives the cause and the remedy.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A model file that is truncated, altered, from a newer release, or no model file at all.
class ModelFileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Execution::on_progress returned false.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled by the progress callback") {}
};

}  // namespace rpensemble
