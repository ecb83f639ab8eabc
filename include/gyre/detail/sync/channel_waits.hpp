#pragma once

#include <gyre/detail/sync/channel_state.hpp>

#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <variant>

namespace gyre::detail {

/// Whether a `Value&&` is an rvalue that a `T&&` binds to.
template <class Value, class T>
concept lendable = !std::is_const_v<Value> && (std::same_as<Value, T> || std::derived_from<Value, T>);

/// An rvalue that a send borrows until the end of the caller's expression, and takes over then if it is still waiting.
///
/// A send must leave a named value alone until it succeeds, and must not outlive a temporary, but cannot tell the two
/// apart. This object is itself a temporary that is made after the value, so it goes just before the value would.
/// A spawned send may be on another thread by then, so the loan begins, moves and ends under the channel's lock.
template <class T>
class loan {
 public:
  template <lendable<T> Rvalue>
  loan(Rvalue&& value) noexcept : value_(value) {}  // NOLINT(bugprone-forwarding-reference-overload)
  loan(loan&&) = delete;
  ~loan() {
    if (borrower_.load(std::memory_order_acquire) == nullptr) return;
    const biased_lock::guard guard(state_->lock);
    if (send_wait<T>* borrower = borrower_.load(std::memory_order_relaxed)) borrower->take_over();
  }

 private:
  friend class send_wait<T>;

  T& value_;
  channel_state<T>* state_ = nullptr;
  std::atomic<send_wait<T>*> borrower_{nullptr};  ///< Release and acquire order the borrower's use of the value.
};

template <class T>
class [[nodiscard]] send_wait final : public queued_wait {
  static constexpr bool may_borrow = !std::is_trivially_copyable_v<T>;
  static constexpr bool may_fail = !std::is_nothrow_move_constructible_v<T>;

 public:
  send_wait(channel_state<T>& state, loan<T>& lent) noexcept : state_(&state), loan_(&lent) {
    lent.state_ = &state;
    lent.borrower_.store(this, std::memory_order_relaxed);
  }

  template <class... Args>
  send_wait(channel_state<T>& state, std::in_place_t /*tag*/, Args&&... args) : state_(&state) {
    if constexpr (std::is_constructible_v<T, Args...>) {
      owned_.emplace(std::forward<Args>(args)...);
    } else {
      owned_.emplace(T{std::forward<Args>(args)...});
    }
  }

  send_wait(send_wait&& other) noexcept(!may_fail)  // NOLINT(performance-noexcept-move-constructor)
      : queued_wait(static_cast<queued_wait&&>(other)), state_(other.state_) {
    keep_alive(*state_);
    if (other.pass_loan_to(this)) return;
    if (other.owned_) owned_.emplace(std::move(*other.owned_));
    if constexpr (may_fail) failure_ = std::move(other.failure_);
  }

  ~send_wait() { pass_loan_to(nullptr); }

  [[gnu::always_inline]] bool start(waiter who) {
    return state_->put_plainly(*this, who.loop_if_any()) || start_slowly(who);
  }

  [[nodiscard]] std::error_code error() const noexcept { return refused_ ? channel_errc::closed : std::error_code(); }

  void take() const {
    rethrow();
    if (refused_) throw channel_closed();
  }

  [[nodiscard]] std::string describe() const override { return "room in a channel"; }

 private:
  friend class channel_state<T>;
  friend class loan<T>;

  [[gnu::noinline]] bool start_slowly(waiter who) {
    wake_list woken;
    const biased_lock::guard guard(state_->lock, who.loop_if_any());
    static_cast<void>(value());
    const channel_errc outcome = state_->put(*this, woken);
    refused_ = outcome == channel_errc::closed;
    if (outcome != channel_errc::full) return true;
    join(state_->senders, *state_, who);
    return false;
  }

  /// False if there is no loan, or no longer.
  bool pass_loan_to(send_wait* next) noexcept {
    if (!may_borrow || loan_.load(std::memory_order_acquire) == nullptr) return false;
    const biased_lock::guard guard(state_->lock);
    return move_loan_to(next);
  }

  void rethrow() const {
    if constexpr (may_fail) {
      if (failure_) std::rethrow_exception(failure_);
    }
  }

  // The rest are called with the lock held.

  /// Throws: only before the wait has joined the queue, unless a move has thrown.
  T& value() {
    if constexpr (may_borrow) {
      if (const loan<T>* lent = loan_.load(std::memory_order_relaxed)) return lent->value_;
      rethrow();
      if (!owned_) throw_misuse("a send can be awaited only once");
    }
    return *owned_;  // NOLINT(bugprone-unchecked-optional-access)
  }

  void note_sent() noexcept {
    if constexpr (may_borrow) move_loan_to(nullptr);
  }

  bool move_loan_to(send_wait* next) noexcept {
    loan<T>* lent = loan_.load(std::memory_order_relaxed);
    if (lent == nullptr) return false;
    if (next != nullptr) next->loan_.store(lent, std::memory_order_relaxed);
    lent->borrower_.store(next, std::memory_order_release);
    loan_.store(nullptr, std::memory_order_release);  // Last, because the wait may be destroyed once it has seen this.
    return true;
  }

  void take_over() noexcept {
    unless_it_throws([this] { owned_.emplace(std::move(value())); });
    move_loan_to(nullptr);
  }

  /// A move that throws on another's behalf fails this send.
  template <class Move>
  void unless_it_throws(Move move) noexcept {
    if constexpr (may_fail) {
      try {
        move();
      } catch (...) {
        failure_ = std::current_exception();
      }
    } else {
      move();
    }
  }

  channel_state<T>* state_;
  std::atomic<loan<T>*> loan_{nullptr};
  std::optional<T> owned_;
  bool refused_ = false;
  [[no_unique_address]] std::conditional_t<may_fail, std::exception_ptr, std::monostate> failure_;
};

template <class T>
class [[nodiscard]] receive_wait final : public queued_wait {
 public:
  explicit receive_wait(channel_state<T>& state) noexcept : state_(&state) {}
  receive_wait(receive_wait&& other) noexcept : queued_wait(static_cast<queued_wait&&>(other)), state_(other.state_) {
    keep_alive(*state_);
  }
  ~receive_wait() = default;

  [[gnu::always_inline]] bool start(waiter who) noexcept {
    return state_->get_plainly(value_, who.loop_if_any()) || start_slowly(who);
  }

  [[nodiscard]] bool lends_value() const noexcept { return !std::is_same_v<carried<T>, T>; }

  std::optional<T> take() {
    // Moving the optional as a whole would read back narrow stores with a wide load, which stalls.
    if (!value_) return std::nullopt;
    return state_->template hand_out<std::optional<T>>(*value_);
  }

  [[nodiscard]] std::string describe() const override { return "a value from a channel"; }

 private:
  friend class channel_state<T>;

  [[gnu::noinline]] bool start_slowly(waiter who) noexcept {
    value_.reset();
    wake_list woken;
    const biased_lock::guard guard(state_->lock, who.loop_if_any());
    if (state_->get(value_, woken) != channel_errc::empty) return true;
    join(state_->receivers, *state_, who);
    return false;
  }

  channel_state<T>* state_;
  std::optional<carried<T>> value_;
};

}  // namespace gyre::detail
