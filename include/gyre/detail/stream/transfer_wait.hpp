// A wait that takes any number of reads or writes, often none, without a coroutine.
//
// What to transfer, and when to stop, is up to a `Plan`:
//
//   void check()             Throws on misuse, before anything else.
//   void skip()              Optional. Called in place of all else if the wait is cancelled on entry.
//   bool done()              Tries to end without another transfer. Not called again once it has said true.
//   auto next()              The awaitable of the next transfer, which gives a count.
//   void advance(count)      Takes that count.
//   void stop(bool done)     Called last, if `next` ever was.
//   error(), take()          As for a wait that is done.
#pragma once

#include <gyre/detail/future/as_wait.hpp>

#include <exception>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

namespace gyre::detail {

template <class Plan>
class [[nodiscard]] transfer_wait final : public wait, work {
  using transfer = wait_for_type<decltype(std::declval<Plan&>().next())>;

 public:
  static constexpr bool runs_tasks = transfer::runs_tasks;

  template <class... Args>
  explicit transfer_wait(std::in_place_t /*tag*/, Args&&... args) noexcept
      : work(&resume), plan_(std::forward<Args>(args)...) {}
  transfer_wait(transfer_wait&& not_started) noexcept : work(&resume), plan_(std::move(not_started.plan_)) {}
  ~transfer_wait() = default;

  bool start(waiter who) {
    plan_.check();
    if (plan_.done()) [[likely]] {
      return true;
    }
    who_ = who;
    return go_on(false);
  }

  bool skip(waiter /*who*/) noexcept {
    if constexpr (requires { plan_.skip(); }) plan_.skip();
    ending_ = ending::cancelled;
    return true;
  }

  void cancel() noexcept override {
    cancel_requested_ = true;
    if (in_flight_) transfer_->cancel();
  }

  [[nodiscard]] bool cancelled() const noexcept { return ending_ == ending::cancelled; }

  [[nodiscard]] std::error_code error() noexcept {
    if (ending_ == ending::done) return plan_.error();
    return exception_ ? std::error_code() : error_of(*transfer_);
  }

  auto take() {
    if (ending_ == ending::failed) [[unlikely]] {
      if (exception_) std::rethrow_exception(exception_);
      static_cast<void>(transfer_->take());
    }
    return plan_.take();
  }

  [[nodiscard]] std::string describe() const override { return transfer_ ? transfer_->describe() : "a stream"; }

 private:
  enum class ending : unsigned char { done, failed, cancelled };

  /// A stream that is always ready must not hold the loop.
  static constexpr int ready_transfers_per_run = 64;

  static void resume(work& self) noexcept {
    auto& whole = static_cast<transfer_wait&>(self);
    whole.in_flight_ = false;
    if (whole.go_on(true)) whole.who_.loop().push(whole.who_.then());
  }

  /// Transfers until one has to be waited for. True if the whole has ended.
  [[gnu::noinline]] bool go_on(bool transfer_has_ended) noexcept {
    try {
      for (int ready = 1; !transfer_has_ended || needs_another(); transfer_has_ended = true, ++ready) {
        transfer_.emplace(as_wait(plan_.next()));
        in_flight_ = !transfer_->start(who_.continuing_with(*this));
        if (!in_flight_ && ready < ready_transfers_per_run) continue;
        if (!in_flight_) who_.loop().push(*this);
        if (in_flight_ && cancel_requested_) transfer_->cancel();
        return false;
      }
    } catch (...) {
      exception_ = std::current_exception();
      ending_ = ending::failed;
    }
    plan_.stop(ending_ == ending::done);
    return true;
  }

  bool needs_another() {
    if (transfer_->cancelled()) return end_as(ending::cancelled);
    if (error_of(*transfer_)) return end_as(ending::failed);
    plan_.advance(transfer_->take());
    if (plan_.done()) return false;
    return !cancel_requested_ || end_as(ending::cancelled);
  }

  bool end_as(ending how) noexcept {
    ending_ = how;
    return false;
  }

  Plan plan_;
  waiter who_;
  std::exception_ptr exception_;
  ending ending_ = ending::done;
  bool in_flight_ = false;
  bool cancel_requested_ = false;
  std::optional<transfer> transfer_;
};

}  // namespace gyre::detail
