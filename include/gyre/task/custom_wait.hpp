#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/task/basic_custom_wait.hpp>

#include <optional>
#include <type_traits>
#include <utility>

namespace gyre {

/// The base of a wait of your own that gives a `T`. Like Gyre's, it allocates nothing, and works in every combinator.
///
/// Override `void on_start()` to begin the operation; it may throw if it has had no effect. Then end the wait once,
/// with `finish`, `fail` or `finish_cancelled`, on any thread or still inside `on_start`. It may be destroyed as soon
/// as that is called. It must be movable until it starts, and is awaited once.
///
/// Override `void on_cancel() noexcept` to ask the operation to stop. That is called at most once, maybe just after
/// another thread has ended the wait. Both overrides run on the waiter's loop.
///
/// Cancellation: checked on entry. After that the waiter goes on waiting, and gets a value that comes all the same.
template <class T = void>
class custom_wait : public detail::basic_custom_wait {
 public:
  /// Ends the wait with a `T` that is made from `args`. If that throws, the waiter gets the exception.
  template <class... Args>
  void finish(Args&&... args) noexcept {
    try {
      value_.emplace(std::forward<Args>(args)...);
    } catch (...) {
      return fail(std::current_exception());
    }
    resume_waiter();
  }

  // Gyre's own.
  T take() {
    rethrow();
    if constexpr (!std::is_void_v<T>) return std::move(value_.value());
  }

 protected:
  custom_wait() = default;
  custom_wait(custom_wait&& /*not started*/) noexcept {}
  ~custom_wait() = default;

 private:
  std::optional<detail::non_void<T>> value_;
};

}  // namespace gyre
