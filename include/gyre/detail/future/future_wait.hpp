#pragma once

#include <gyre/detail/future/future_state.hpp>
#include <gyre/detail/task/basic_wait.hpp>

#include <string>
#include <utility>

namespace gyre::detail {

/// Waits for the work behind a future. Cancelling it cancels work that it owns, and then waits for the end of that.
class basic_future_wait : public basic_wait, observer {
 public:
  bool start(waiter who) {
    park(who);
    if (owned_ && state_ != nullptr && state_->origin() == &loop() && state_->observe_undisturbed(*this)) [[likely]] {
      observing_ = true;
      return false;
    }
    return start_with_care(who);
  }
  bool skip(waiter who);
  void cancel() noexcept final;
  [[nodiscard]] std::string describe() const override;

  [[nodiscard]] bool cancelled() const noexcept {
    return basic_wait::cancelled() || (owned_ && state_->was_cancelled() && shares_the_cancellation());
  }

  /// Whether the wait has ended with a value that stays with a borrowed future until `take`.
  [[nodiscard]] bool lends_value() const noexcept { return !owned_ && state_->has_value(); }

 protected:
  /// An owning wait becomes the consumer.
  basic_future_wait(future_state* state, bool owned) noexcept : owned_(owned), state_(state) {}
  basic_future_wait(basic_future_wait&& other) noexcept
      : basic_future_wait(std::exchange(other.state_, nullptr), other.owned_) {}
  ~basic_future_wait() {
    if (state_ == nullptr) return;
    if (owned_) {
      state_->drop();
    } else if (retained_) {
      state_->release();
    }
  }

  [[nodiscard]] future_state& state() const noexcept { return *state_; }

 private:
  bool start_with_care(waiter who);
  void on_ended() noexcept final { finish_from_afar(); }
  [[nodiscard]] bool shares_the_cancellation() const noexcept;

  bool owned_;
  bool observing_ = false;
  bool asked_to_cancel_ = false;
  bool retained_ = false;  ///< The owner of a borrowed future may drop it during the wait.
  future_state* state_;
};

template <class T>
class [[nodiscard]] future_wait final : public basic_future_wait {
 public:
  future_wait(future_state* state, bool owned) noexcept : basic_future_wait(state, owned) {}

  T take() { return state().template take<T>(); }
};

}  // namespace gyre::detail
