#pragma once

#include <gyre/detail/base/spin_lock.hpp>
#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/future/future_state.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <source_location>
#include <utility>

namespace gyre::detail {

/// The state of a promise. The promise's copies hold one reference to it between them.
class promise_state : public future_state {
 public:
  explicit promise_state(std::source_location site) noexcept : future_state(nullptr, site, 2) {}

  /// Makes the caller the consumer. Throws: `std::logic_error` the second time.
  future_state* take_future();

  bool fail(std::exception_ptr error);
  bool give_up();

  /// `copies_held` of the promise's copies are inside the handler.
  void set_cancel_handler(unique_function<void()> handler, std::uint32_t copies_held);

  /// There is one copy of the promise at first. The last to go breaks it, unless it has a result. Those inside the
  /// handler cannot give one before a cancellation, so the last of the others takes the handler with it.
  void add_copy() noexcept { copies_.fetch_add(1, std::memory_order_relaxed); }
  void remove_copy() noexcept;

 protected:
  /// True for the one caller that is to give the result, and then call `publish`.
  bool claim() noexcept { return !mark(claimed); }
  void publish() noexcept;

 private:
  // They share a word, so that of `claimed` and `has_handler`, whichever is set second sees the other.
  static constexpr unsigned claimed = 1;
  static constexpr unsigned future_taken = 2;
  static constexpr unsigned has_handler = 4;

  /// Says whether it was set before.
  bool mark(unsigned flag) noexcept { return (flags_.fetch_or(flag, std::memory_order_relaxed) & flag) != 0; }
  [[nodiscard]] bool is_marked(unsigned flag) const noexcept {
    return (flags_.load(std::memory_order_relaxed) & flag) != 0;
  }

  /// Added to `copies_` while the handler holds some, so that a copy cannot go without seeing that.
  static constexpr std::uint32_t some_in_handler = 1U << 31;

  void on_cancel() noexcept final;
  unique_function<void()> take_handler() noexcept;
  void call_handler(const unique_function<void()>& handler) noexcept;

  std::atomic<unsigned> flags_{0};
  std::atomic<std::uint32_t> copies_{1};
  std::atomic<std::uint32_t> copies_in_handler_{0};
  spin_lock lock_;  ///< Guards the rest.
  bool asked_ = false;
  unique_function<void()> cancel_handler_;
};

/// Counts the copies of one promise that this thread makes or moves while it lives, which is while a handler is stored.
class copy_census {
 public:
  explicit copy_census(const promise_state* subject) noexcept;
  copy_census(copy_census&&) = delete;
  ~copy_census();

  GYRE_USES_THREAD_LOCAL static void note(const promise_state* state, int change) noexcept {
    if (current != nullptr && current->subject_ == state) [[unlikely]] {
      current->count_ += change;
    }
  }

  [[nodiscard]] std::uint32_t count() const noexcept { return count_ > 0 ? static_cast<std::uint32_t>(count_) : 0; }

 private:
  static GYRE_THREAD_LOCAL copy_census* current;

  const promise_state* subject_;
  copy_census* outer_;
  int count_ = 0;
};

/// One copy of a promise.
template <class State>
class promise_copy {
 public:
  explicit promise_copy(State* first) noexcept : state_(first) {}
  promise_copy(const promise_copy& other) noexcept : state_(other.state_) {
    if (state_ != nullptr) state_->add_copy();
    copy_census::note(state_, 1);
  }
  promise_copy(promise_copy&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {
    copy_census::note(state_, 1);
  }
  promise_copy& operator=(promise_copy other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~promise_copy() {
    if (state_ != nullptr) state_->remove_copy();
  }

  /// Throws: `std::logic_error` if this was moved from.
  State* operator->() const {
    if (state_ == nullptr) throw_misuse("this promise was moved from");
    return state_;
  }

 private:
  State* state_;
};

template <class T>
class valued_promise_state final : public with_value<promise_state, T> {
 public:
  explicit valued_promise_state(std::source_location site) noexcept : with_value<promise_state, T>(site) {}

  template <class F>
  bool fulfil(F produce) {
    if (!this->claim()) return false;
    try {
      this->set_value_from(produce);
    } catch (...) {
      this->set_current_exception();
    }
    this->publish();
    return true;
  }
};

}  // namespace gyre::detail
