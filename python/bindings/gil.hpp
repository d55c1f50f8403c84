// Releasing the GIL around the library, and taking it back for the callbacks, which the library
// makes only on the thread that called it.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <utility>

namespace rpensemble::bindings {

namespace nb = nanobind;

/// This thread's state while it has released the GIL, and otherwise null.
inline thread_local PyThreadState* released_state = nullptr;

inline void release_gil() { released_state = PyEval_SaveThread(); }

inline void restore_gil() { PyEval_RestoreThread(std::exchange(released_state, nullptr)); }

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
  return call();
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
