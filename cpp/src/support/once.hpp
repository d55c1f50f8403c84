// Values that are made at their first use, by whichever thread comes first.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "support/team.hpp"

namespace rpensemble::detail {

template <class T>
class Once {
 public:
  Once() = default;
  /// A copy starts empty.
  Once(const Once& /*other*/) {}
  Once& operator=(const Once&) = delete;
  ~Once() { delete ready_.load(); }

  /// Other threads wait for `make`. If it throws, the next call tries again.
  template <class Make>
  const T& get(const Make& make) const {
    if (const T* known = ready_) return *known;
    // Whoever held the lock at a fork is not in this process.
    if (n_forks_ != count_forks()) return get_without_waiting(make);
    const std::scoped_lock lock(mutex_);
    return get_without_waiting(make);
  }

  /// The same without waiting, which nothing could cancel: threads that come together all make it.
  template <class Make>
  const T& get_without_waiting(const Make& make) const {
    if (const T* known = ready_) return *known;
    std::unique_ptr<T> made(new T(make()));
    const T* earlier = nullptr;
    return *(ready_.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier);
  }

 private:
  int n_forks_ = count_forks();
  mutable std::mutex mutex_;
  mutable std::atomic<const T*> ready_ = nullptr;
};

/// A Once for each type, or for each type and key.
class Cache {
 public:
  template <class T, class Make>
  const T& get(const Make& make, std::uint64_t key = 0) const {
    std::unique_lock lock(mutex_);
    std::shared_ptr<void>& entry = entries_[{typeid(T), key}];
    if (!entry) entry = std::make_shared<Once<T>>();
    const auto& once = *static_cast<Once<T>*>(entry.get());
    lock.unlock();
    return once.get(make);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::type_index, std::uint64_t>, std::shared_ptr<void>> entries_;
};

}  // namespace rpensemble::detail
