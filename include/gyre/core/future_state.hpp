// What a future and its producer share.
//
// `status_` is `pending`, `finished`, or the address of the one observer. There are two references at first, the
// producer's and the consumer's, and one more for each cancellation message under way. A producer that finds an
// observer hands its reference to it, so the common case of awaiting a spawn needs no atomic read-modify-write.
#pragma once

#include <gyre/core/pool.hpp>
#include <gyre/core/result.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre::detail {

class executor;

/// Is told when a future's work ends.
class observer {
 public:
  /// Runs on the thread that ended the work. The observer now owns one more reference to the state.
  virtual void on_ended() noexcept = 0;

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

  /// Takes the observer off again. False if it is too late: `on_ended` has been called, or will be.
  bool withdraw() noexcept;

  /// Blocks until the work ends or `limit` nanoseconds have passed, and says whether it has ended.
  bool block_for(std::int64_t limit);

  /// Whether the work ends only once `loop` has terminated.
  [[nodiscard]] virtual bool outlasts(const executor& /*loop*/) const noexcept { return false; }

  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }
  void release(std::uint32_t count = 1) noexcept {
    // Acquire and release make every holder's writes visible to the one that deletes.
    if (references_.load(std::memory_order_acquire) == count ||
        references_.fetch_sub(count, std::memory_order_acq_rel) == count) {
      delete this;
    }
  }

  /// The loop on which the work ends, if it is a loop's work.
  [[nodiscard]] executor* origin() const noexcept { return origin_; }
  [[nodiscard]] std::source_location site() const noexcept { return site_; }

  // For the consumer, once the work has ended.

  [[nodiscard]] bool was_cancelled() const noexcept { return was_cancelled_; }
  [[nodiscard]] bool has_value() const noexcept { return !taken_ && !was_cancelled_ && !error_; }
  std::exception_ptr take_error() noexcept { return std::exchange(error_, nullptr); }

  template <class T>
  T take() {
    if (!has_value()) throw_ending();
    taken_ = true;
    if constexpr (!std::is_void_v<T>) return std::move(*static_cast<T*>(value_address()));
  }

 protected:
  future_state(executor* origin, std::source_location site) noexcept : origin_(origin), site_(site) {}

  /// Logs a failure that nobody took.
  virtual ~future_state();

  virtual void on_cancel() noexcept {}
  virtual void* value_address() noexcept { return nullptr; }

  void set_error(std::exception_ptr error) noexcept { error_ = std::move(error); }
  void set_cancelled() noexcept { was_cancelled_ = true; }
  /// Records the exception being handled, as a cancellation if that is what it is.
  void set_current_exception() noexcept;
  /// Logs the failure now, if there is one. The consumer still gets it.
  void log_error_now(const char* subject) noexcept;
  void keep_error_out_of_log() noexcept { logged_ = true; }

  [[nodiscard]] std::uint32_t references() const noexcept { return references_.load(std::memory_order_acquire); }

  /// Publishes the result and gives up the producer's reference.
  void complete() noexcept;

  /// Orders the request before the caller's later loads. See `strand::on_cancel`.
  void fence_cancel_request() noexcept { cancel_requested_.exchange(true, std::memory_order_seq_cst); }
  [[nodiscard]] bool cancel_requested_after_fence() const noexcept { return cancel_requested_.load(); }

 private:
  static constexpr std::uintptr_t pending = 0;
  static constexpr std::uintptr_t finished = 1;
  static constexpr std::uintptr_t for_good = 2;  ///< Added to the address of an observer that will not withdraw.

  [[noreturn]] void throw_ending();

  std::atomic<std::uintptr_t> status_{pending};
  std::exception_ptr error_;
  executor* origin_;
  std::source_location site_;
  std::atomic<std::uint32_t> references_{2};
  std::atomic<bool> cancel_requested_{false};
  bool was_cancelled_ = false;
  bool taken_ = false;
  bool logged_ = false;
};

/// Adds room for a `T` to a kind of future state.
template <class State, class T>
class with_value : public State {
 protected:
  using State::State;

  template <class F>
  void set_value_from(F&& produce) {
    value_.emplace(std::forward<F>(produce)());
  }

 private:
  void* value_address() noexcept final { return value_ ? std::addressof(*value_) : nullptr; }

  std::optional<T> value_;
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
