// What a future and its producer share.
//
// The producer and the consumer hold one reference between them, and whichever is the second to let go releases it.
// `status_` tells them which that is: it is `pending` or the address of the one observer, either of which may be marked
// `dropped`, and in the end it is `finished`. So each side needs at most one atomic read-modify-write, and awaiting a
// spawn on the same loop needs none. Anyone else, such as a cancellation message, holds a reference of its own.
#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/base/reference_count.hpp>
#include <gyre/detail/memory/pool.hpp>

#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre::detail {

class executor;

/// Is told when a future's work ends.
class observer {
 public:
  /// Runs on the thread that ended the work.
  virtual void on_ended() noexcept = 0;

  /// Whether it watches on behalf of `owner`.
  [[nodiscard]] virtual bool acts_for(const void* /*owner*/) const noexcept { return false; }

 protected:
  ~observer() = default;
};

class future_state : public pooled_object {
 public:
  future_state(future_state&&) = delete;

  [[nodiscard]] bool done() const noexcept { return status_.load(std::memory_order_acquire) == finished; }

  /// Asks the work to end early. For any thread that holds a reference.
  void cancel() noexcept {
    if (cancel_requested() || done()) return;
    cancel_requested_.store(true, std::memory_order_relaxed);  // Whatever `on_cancel` sends carries it along.
    on_cancel();
  }
  [[nodiscard]] bool cancel_requested() const noexcept { return cancel_requested_.load(std::memory_order_relaxed); }

  /// Registers `who`, unless the work has ended, which gives false. `here` is the caller's loop, if it has one.
  /// Throws: `std::logic_error` if there is an observer already.
  bool observe(observer& who, const executor* here, bool may_withdraw);

  /// The same for the consumer, which will not withdraw, if it is on the thread that will end the work or has yet to
  /// hand the work over. False if it is not simply pending.
  bool observe_undisturbed(observer& who) noexcept {
    if (status_.load(std::memory_order_relaxed) != pending) return false;
    status_.store(std::bit_cast<std::uintptr_t>(&who) | for_good, std::memory_order_release);
    return true;
  }

  /// Whether there is an observer that `acts_for` `owner`. For the work itself, whose end the observer outlives.
  [[nodiscard]] bool is_observed_for(const void* owner) const noexcept;

  /// Takes the observer off again. False if it is too late: `on_ended` has been called, or will be.
  bool withdraw() noexcept;

  /// Blocks until the work ends or `limit` nanoseconds have passed, and says whether it has ended.
  bool block_for(std::int64_t limit);

  /// Whether the work ends only once `loop` has terminated.
  [[nodiscard]] virtual bool outlasts(const executor& /*loop*/) const noexcept { return false; }

  void retain() noexcept { references_.add(); }
  void release() noexcept {
    if (references_.remove()) delete this;
  }

  /// The consumer lets go.
  void drop() noexcept {
    if (done()) return release();
    drop_unfinished();
  }

  /// The loop on which the work ends, if it is a loop's work.
  [[nodiscard]] executor* origin() const noexcept { return origin_; }
  [[nodiscard]] std::source_location site() const noexcept { return site_; }

  // For the consumer, once the work has ended.

  [[nodiscard]] bool was_cancelled() const noexcept { return ending_ == ending::cancellation; }
  [[nodiscard]] bool has_value() const noexcept { return ending_ == ending::value; }

  /// Null unless the work failed.
  std::exception_ptr take_error() noexcept { return ending_ == ending::error ? remove_error() : nullptr; }

  template <class T>
  T take() {
    if (!has_value()) [[unlikely]] {
      std::rethrow_exception(take_failure());  // From here, because unwinding costs by the frame.
    }
    ending_ = ending::taken;
    if constexpr (!std::is_void_v<T>) {
      try {
        return std::move(*static_cast<T*>(value_));
      } catch (...) {
        ending_ = ending::value;
        throw;
      }
    }
  }

 protected:
  future_state(executor* origin, std::source_location site, std::uint32_t references = 1) noexcept
      : origin_(origin), site_(site), references_(references) {}

  /// Logs a failure that nobody took.
  virtual ~future_state() {
    if (ending_ == ending::error) discard_error();
  }

  virtual void on_cancel() noexcept {}

  // Work that calls none of these ends with a `void` value.

  void set_value_at(void* address) noexcept { value_ = address; }
  void set_error(std::exception_ptr error) noexcept;
  void set_cancelled() noexcept { ending_ = ending::cancellation; }
  /// Takes `error`. A null one stands for cancellation.
  void set_failure(std::exception_ptr& error) noexcept;
  /// Records the exception being handled, as a cancellation if that is what it is.
  void set_current_exception() noexcept;
  /// Logs the failure now, if there is one that has not been logged. The consumer still gets it.
  void log_error_now(const char* subject) noexcept;
  void keep_error_out_of_log() noexcept { logged_ = true; }

  /// Whether nobody will ever ask for the result.
  [[nodiscard]] bool is_dropped() const noexcept { return status_.load(std::memory_order_relaxed) == dropped; }

  /// Publishes the result, and lets go for the producer.
  void complete() noexcept {
    const std::uintptr_t status = status_.load(std::memory_order_acquire);
    if ((status & for_good) == 0) return complete_with_care(status);
    status_.store(finished, std::memory_order_release);  // Nobody else can change it any more.
    std::bit_cast<observer*>(status - for_good)->on_ended();
  }

 private:
  enum class ending : std::uint8_t { value, error, cancellation, taken };

  static constexpr std::uintptr_t pending = 0;
  static constexpr std::uintptr_t finished = 1;
  static constexpr std::uintptr_t dropped = 2;
  static constexpr std::uintptr_t for_good = 4;  ///< Added to the address of an observer that will not withdraw.

  void drop_unfinished() noexcept;
  void complete_with_care(std::uintptr_t status) noexcept;
  std::exception_ptr remove_error() noexcept;
  void discard_error() noexcept;
  std::exception_ptr take_failure();

  std::atomic<std::uintptr_t> status_{pending};
  union {
    void* value_ = nullptr;
    std::exception_ptr error_;  ///< While `ending_` is `error`.
  };
  executor* origin_;
  std::source_location site_;
  reference_count references_;
  std::atomic<bool> cancel_requested_{false};
  ending ending_ = ending::value;
  bool logged_ = false;
};

/// Adds room for a `T` to a kind of future state.
template <class State, class T>
class with_value : public State {
 protected:
  using State::State;

  template <class F>
  void set_value_from(F&& produce) {
    this->set_value_at(std::addressof(stored_.emplace(std::forward<F>(produce)())));
  }

 private:
  std::optional<T> stored_;
};

template <class State>
class with_value<State, void> : public State {
 protected:
  using State::State;

  template <class F>
  void set_value_from(F&& produce) {
    std::forward<F>(produce)();
  }
};

}  // namespace gyre::detail
