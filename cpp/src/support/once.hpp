// Values that are made at their first use, by whichever thread comes first.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace rpensemble::detail {

template <class T>
class Once {
 public:
  Once() = default;
  /// A copy starts empty.
  Once(const Once& /*other*/) {}
  Once& operator=(const Once&) = delete;

  /// Other threads wait for `make`. If it throws, the next call tries again.
  template <class Make>
  const T& get(const Make& make) const {
    if (const T* known = ready_) return *known;
    const std::scoped_lock lock(mutex_);
    if (!value_) value_.reset(new T(make()));
    return *(ready_ = value_.get());
  }

  /// The same without waiting, which nothing could cancel: threads that come together all make it.
  template <class Make>
  const T& get_without_waiting(const Make& make) const {
    if (const T* known = ready_) return *known;
    std::unique_ptr<T> made(new T(make()));
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = std::move(made);
    return *(ready_ = value_.get());
  }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<T> value_;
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
