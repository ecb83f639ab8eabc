// Keeps the fault of g++ 12 that fragile_argument.hpp describes from the calls that take a callable.
#pragma once

#include <gyre/detail/base/fragile_argument.hpp>
#include <gyre/future/future.hpp>
#include <gyre/task/task.hpp>

#include <type_traits>
#include <utility>

namespace gyre::detail {

/// An rvalue closure that owns something (those cannot be assigned), or an aggregate that does.
template <class F>
concept fragile = destroys_temporaries_twice && !awaitable<F> && std::is_class_v<F> &&
                  !std::is_trivially_destructible_v<F> && (!std::is_move_assignable_v<F> || std::is_aggregate_v<F>);

/// For a call that takes the callable `F&&` and is nearly always awaited in place.
template <class F, bool Fragile = fragile<F>>
constexpr void refuse_if_fragile() noexcept {
  static_assert(!Fragile,
                "g++ 12 destroys a lambda's captures, or an aggregate's members, twice when it is written inside a "
                "co_await, so this call takes no such rvalue. Name it first and pass it by name (auto job = "
                "[owned] {...}; co_await offload(job);), as std::ref(job) if it cannot be copied; or pass what it owns "
                "as arguments. See docs/compilers.md.");
}

/// The future of a call that was given a fragile callable. It stands in for a future, but cannot be awaited in
/// the expression that made it: calls return it `const`, which only a variable initialised from it sheds.
template <class T>
class fragile_future {
 public:
  using value_type = T;

  fragile_future(future<T> inner) noexcept : inner_(std::move(inner)) {}

  fragile_future(const fragile_future&& other) noexcept : inner_(std::move(other.inner_)) {}
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a const rvalue is what calls return
  fragile_future& operator=(const fragile_future&& other) noexcept {
    inner_ = std::move(other.inner_);
    return *this;
  }
  ~fragile_future() = default;

  operator future<T>&() & noexcept { return inner_; }
  operator future<T>() const&& noexcept { return std::move(inner_); }

  // NOLINTBEGIN(modernize-use-nodiscard): as in `future`
  bool valid() const noexcept { return inner_.valid(); }
  bool done() const { return inner_.done(); }
  T get() const { return inner_.get(); }
  void wait() const { inner_.wait(); }
  bool wait_for(any_duration limit) const { return inner_.wait_for(limit); }
  void cancel() const noexcept { inner_.cancel(); }
  // NOLINTEND(modernize-use-nodiscard)

  [[nodiscard]] future<T> release() const noexcept { return std::move(inner_); }
  [[nodiscard]] future_state& state() const { return inner_.state(); }
  auto as_wait() & { return inner_.as_wait(); }
  auto as_wait() && { return std::move(inner_).as_wait(); }
  auto awaiter_for(frame& caller) & { return inner_.awaiter_for(caller); }
  auto awaiter_for(frame& caller) && { return std::move(inner_).awaiter_for(caller); }

  [[nodiscard]] future_wait<T> as_wait() const&& {
    refuse_if_fragile<T, true>();
    return std::move(inner_).as_wait();
  }
  typename future<T>::awaiter awaiter_for(frame& caller) const&& {
    refuse_if_fragile<T, true>();
    return std::move(inner_).awaiter_for(caller);
  }

 private:
  mutable future<T> inner_;
};

/// Gives the future of a call that took the callable `F&&` and `Args&&...`. The caller returns it as `decltype(auto)`.
template <class F, class... Args, class T>
std::conditional_t<(fragile<F> || ... || fragile_argument<Args>), const fragile_future<T>, future<T>> guard_if_fragile(
    future<T>&& made) noexcept {
  return std::move(made);
}

}  // namespace gyre::detail
