// Releasing the GIL around the library, and taking it back for the callbacks, which the library
// makes only on the thread that called it.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

namespace rpensemble::bindings {

namespace nb = nanobind;

/// This thread's state while it has released the GIL, and otherwise null.
inline thread_local PyThreadState* released_state = nullptr;

/// Python ends a daemon thread that asks for the GIL during shutdown, by unwinding its stack. That
/// aborts the process at the first destructor or parallel region, so the thread is stopped here
/// instead, until the process exits.
struct StayAtShutdown {
  StayAtShutdown() = default;
  StayAtShutdown(const StayAtShutdown&) = delete;
  StayAtShutdown& operator=(const StayAtShutdown&) = delete;
  ~StayAtShutdown() {
    while (!survived && std::uncaught_exceptions() == n_exceptions) {
      std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  bool survived = false;
  /// Unlike an exception, that unwinding is not counted.
  int n_exceptions = std::uncaught_exceptions();
};

inline void release_gil() { released_state = PyEval_SaveThread(); }

inline void restore_gil() {
  StayAtShutdown guard;
  PyEval_RestoreThread(std::exchange(released_state, nullptr));
  guard.survived = true;
}

struct Unlocked {
  Unlocked() { release_gil(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { restore_gil(); }
};

template <class Call>
auto without_gil(const Call& call) {
  const Unlocked unlocked;
  return call();
}

/// `call` has to return a value.
template <class Call>
auto with_gil(const Call& call) {
  if (released_state == nullptr) return call();
  restore_gil();
  const std::unique_ptr<const Call, void (*)(const Call*)> release(
      &call, [](const Call*) { release_gil(); });
  StayAtShutdown guard;
  auto result = call();
  guard.survived = true;
  return result;
}

/// A Python object that the library may copy and drop without the GIL.
using SharedObject = std::shared_ptr<nb::object>;

inline SharedObject share(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* pointer) {
            with_gil([=] {
              delete pointer;
              return true;
            });
          }};
}

}  // namespace rpensemble::bindings
