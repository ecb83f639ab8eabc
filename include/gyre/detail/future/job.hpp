// Turns what users hand to a loop into work for its queue.
#pragma once

#include <gyre/base/log.hpp>
#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/detail/future/spawned_strand.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/future/future.hpp>
#include <gyre/task/task.hpp>

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <source_location>
#include <utility>

namespace gyre::detail {

/// A strand that runs a task.
template <class T>
class task_strand : public with_value<spawned_strand, T> {
 public:
  using value_type = T;

  task_strand(executor& origin, std::source_location site, task_frame<T> body) noexcept
      : with_value<spawned_strand, T>(origin, site), body_(std::move(body)) {
    this->set_first_frame(*body_);
  }

 protected:
  /// For a strand whose `open` calls `set_body`.
  task_strand(executor& origin, std::source_location site) noexcept : with_value<spawned_strand, T>(origin, site) {}

  void close(bool has_run) noexcept override {
    if (has_run) collect();
    body_ = {};
  }

  void set_body(task<T> body) {
    body_ = body.take_frame();
    this->set_first_frame(*body_);
  }

 private:
  void collect() noexcept {
    if (body_->was_cancelled || body_->error) [[unlikely]] {
      return this->set_failure(body_->error);
    }
    if (!this->keeps_value()) return;
    try {
      this->set_value_from([this] { return body_->take(); });
    } catch (...) {
      this->set_current_exception();
    }
  }

  task_frame<T> body_;
};

/// A strand that calls `F` for its task, and keeps `F` alive until that has ended.
template <class F>
class call_strand final : public task_strand<outcome<F>> {
 public:
  call_strand(executor& origin, std::source_location site, F&& function)
      : task_strand<outcome<F>>(origin, site), function_(std::move(function)) {}

 private:
  void open() override { this->set_body(make_task()); }

  task<outcome<F>> make_task() {
    if constexpr (asynchronous<F>) {
      return as_task(function_.value()());
    } else {
      return call_in_task(function_.value());
    }
  }

  static task<outcome<F>> call_in_task(F& function) { co_return function(); }

  void close(bool has_run) noexcept override {
    task_strand<outcome<F>>::close(has_run);
    function_.reset();
  }

  std::optional<F> function_;
};

/// A plain callable with a future. It cannot wait, so it needs no strand.
template <class F>
class call_job final : public with_value<future_state, outcome<F>>, public work {
 public:
  using value_type = outcome<F>;

  call_job(executor& origin, std::source_location site, F&& function)
      : with_value<future_state, value_type>(&origin, site), work(&call), function_(std::move(function)) {}

 private:
  static void call(work& item) noexcept {
    auto& self = static_cast<call_job&>(item);
    self.origin()->announce(self.site());
    try {
      if (self.cancel_requested()) {
        self.set_cancelled();
      } else {
        self.set_value_from(self.function_.value());
      }
    } catch (...) {
      self.set_current_exception();
    }
    self.function_.reset();
    self.complete();
  }

  std::optional<F> function_;
};

/// A strand for an awaitable or a callable. The caller owns its one reference.
template <class Source>
auto* make_strand(executor& origin, std::source_location site, Source&& source) {
  if constexpr (awaitable<Source>) {
    static_assert(task_type<Source> || !std::is_lvalue_reference_v<Source>, "spawning takes over: use std::move");
    return new task_strand<awaited<Source>>(origin, site, as_task(std::forward<Source>(source)).take_frame());
  } else {
    return new call_strand<Source>(origin, site, std::forward<Source>(source));
  }
}

template <class Source>
auto* make_job(executor& origin, std::source_location site, Source&& source) {
  if constexpr (awaitable<Source> || asynchronous<Source>) {
    return make_strand(origin, site, std::forward<Source>(source));
  } else {
    return new call_job<Source>(origin, site, std::forward<Source>(source));
  }
}

/// Submits `item`, which is part of `state`. If that throws, `state` is destroyed.
void submit_job(future_state& state, work& item);

/// Runs `source` on `loop`.
template <class Source>
auto launch(executor& loop, std::source_location site, Source&& source) {
  auto* job = make_job(loop, site, std::forward<Source>(source));
  submit_job(*job, *job);
  return future<typename std::remove_pointer_t<decltype(job)>::value_type>(job);
}

/// A callable without a future. It deletes itself once it has run.
template <class F>
class detached_call final : public work, public pooled_object {
 public:
  template <class G>
  detached_call(executor& loop, std::source_location site, G&& function)
      : work(&call), loop_(loop), site_(site), function_(std::forward<G>(function)) {}

 private:
  static void call(work& item) noexcept {
    const std::unique_ptr<detached_call> self(static_cast<detached_call*>(&item));
    self->loop_.announce(self->site_);
    try {
      self->function_();
    } catch (...) {
      log_failure("callable submitted", self->site_, std::current_exception());
    }
  }

  executor& loop_;
  std::source_location site_;
  F function_;
};

/// Makes a `detached_call` and gives it to `hand_over`, which owns it unless it throws.
template <class F, class HandOver>
void detach(executor& loop, std::source_location site, F&& function, HandOver hand_over) {
  static_assert(!asynchronous<std::decay_t<F>>, "this call would drop the task that the callable returns: use spawn");
  auto call = std::make_unique<detached_call<std::decay_t<F>>>(loop, site, std::forward<F>(function));
  hand_over(loop, *call);
  std::ignore = call.release();
}

template <class F>
void execute(executor& loop, std::source_location site, F&& function) {
  using callable = std::decay_t<F>;
  using words = std::array<word, 3>;
  if constexpr (std::is_trivially_copyable_v<callable> && sizeof(callable) <= sizeof(words) &&
                alignof(callable) <= alignof(words) && !asynchronous<callable>) {
    // Small callables travel in registers and then in the inbox itself, so nothing is allocated.
    const callable copy(std::forward<F>(function));
    words bytes{};
    if constexpr (!std::is_empty_v<callable>) std::memcpy(bytes.data(), &copy, sizeof(callable));
    const packed_function call = [](void* stored) { static_cast<void>((*static_cast<callable*>(stored))()); };
    loop.submit(call, site, bytes[0], bytes[1], bytes[2]);
  } else {
    detach(loop, site, std::forward<F>(function), [](executor& target, work& call) { target.submit(call); });
  }
}

}  // namespace gyre::detail
