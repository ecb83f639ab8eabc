// What `when_all`, `when_any` and `first_success` share: start some waits, and end when all of them have.
#pragma once

#include <gyre/base/result.hpp>
#include <gyre/detail/future/as_wait.hpp>
#include <gyre/detail/task/basic_wait.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace gyre::detail {

class join_wait;

/// Which ending of one child cancels the others.
enum class join_rule : std::uint8_t {
  all,            ///< A failure.
  any,            ///< Any.
  first_success,  ///< A value.
};

/// One child. As work, it is what the child's wait queues when it ends.
struct join_slot : work {
  using work::work;

  join_wait* owner = nullptr;  ///< Set while the child is suspended.
  std::exception_ptr failure;
};

template <class W>
class join_child;

class join_wait : public wait, later_siblings {
 public:
  bool start(waiter who) {
    if (who_.has_strand()) throw_misuse("a combinator can be awaited only once");
    who_ = who;
    return start_children();
  }
  bool skip(waiter who) {
    cancelling_ = true;
    return start(who);
  }
  void cancel() noexcept final;
  [[nodiscard]] bool cancelled() const noexcept { return !has_result() && was_cut_short(); }
  [[nodiscard]] std::string describe() const final;

 protected:
  struct child_view {
    join_slot& slot;
    wait& inner;
  };

  join_wait(join_rule rule, std::size_t size) noexcept
      : later_siblings(&start_the_rest, rule != join_rule::all), size_(size), rule_(rule) {}
  join_wait(join_wait&&) = default;
  ~join_wait() = default;

  /// Calls `start_child` for each that has not been started, while that gives true. Says whether all have ended.
  virtual bool start_children() = 0;
  virtual child_view child_at(std::size_t index) noexcept = 0;

  [[nodiscard]] std::size_t started() const noexcept { return started_; }
  [[nodiscard]] bool is_idle() const noexcept { return running_ == 0; }

  /// False if the next child has to wait, because this one has been deferred and not suspended.
  template <class W>
  [[gnu::always_inline]] bool start_child(join_child<W>& child) noexcept {
    ++started_;
    try {
      const bool already_cancelled = cancelling_;
      const waiter who = who_.continuing_with(child);
      if (!(already_cancelled ? child.inner.skip(who) : child.inner.start(who))) {
        return note_suspended({child, child.inner}, already_cancelled);
      }
      note_ended(child.collect());
    } catch (...) {
      fail(child);
    }
    return true;
  }

  /// Logs the failures that the caller will not see. Throws: the one that it is to see.
  void settle_failures() {
    if (first_failed_ != nullptr) report_failures();
  }

 private:
  template <class W>
  friend class join_child;

  static void start_the_rest(work& self) noexcept;
  bool note_suspended(child_view child, bool already_cancelled) noexcept;
  void note_ended(bool has_value) noexcept {
    if (has_value) ++values_;
    if (!has_value || rule_ != join_rule::all) cancel();
  }
  void on_child_resumed(child_view child, bool (*collect)(join_slot&)) noexcept;
  void fail(join_slot& child) noexcept;
  void report_failures();

  [[nodiscard]] bool has_result() const noexcept {
    return rule_ == join_rule::all ? values_ == size_ && (size_ != 0 || !cancelling_) : values_ != 0;
  }
  [[nodiscard]] bool was_cut_short() const noexcept;

  waiter who_;
  std::size_t size_;
  std::size_t started_ = 0;
  std::size_t running_ = 0;  ///< The children that are suspended, and one more while the start of the rest is deferred.
  std::size_t values_ = 0;
  join_slot* first_failed_ = nullptr;
  join_rule rule_;
  bool cancelling_ = false;
};

template <class W>
class join_child final : public join_slot {
 public:
  using value_type = non_void<std::remove_cvref_t<wait_value<W>>>;

  explicit join_child(W&& child) : join_slot(&resume), inner(std::move(child)) {}

  [[nodiscard]] bool has_value() const noexcept { return left_in_place_ || value_; }
  value_type take() { return left_in_place_ ? take_non_void(inner) : std::move(value_.value()); }

  /// Keeps the value of a child that has ended. False if it was cancelled. Throws: its failure.
  [[gnu::always_inline]] bool collect() {
    if (inner.cancelled()) return false;
    left_in_place_ = lends_value(inner);
    if (!left_in_place_) value_.emplace(take_non_void(inner));
    return true;
  }

  W inner;

 private:
  static void resume(work& self) noexcept {
    auto& child = static_cast<join_child&>(self);
    child.owner->on_child_resumed({child, child.inner},
                                  [](join_slot& ended) { return static_cast<join_child&>(ended).collect(); });
  }

  std::optional<value_type> value_;
  bool left_in_place_ = false;
};

template <class W>
using join_children = std::vector<join_child<W>, pooled_allocator<join_child<W>>>;

[[noreturn]] void throw_empty_race();

/// What a child gives to the result: for `when_all` its value, and otherwise its value if it has one.
template <join_rule Rule, class Child>
auto share_of(Child& child) {
  if constexpr (Rule == join_rule::all) {
    return child.take();
  } else {
    using share = std::optional<typename Child::value_type>;
    return child.has_value() ? share(std::in_place, without_moving([&] { return child.take(); })) : share();
  }
}

template <join_rule Rule, class Child>
auto placed_share_of(Child& child) {
  return without_moving([&] { return share_of<Rule>(child); });
}

template <join_rule Rule, class... W>
class [[nodiscard]] pack_join final : public join_wait {
 public:
  static constexpr bool runs_tasks = (W::runs_tasks || ...);

  explicit pack_join(W&&... children) : join_wait(Rule, sizeof...(W)), children_(std::move(children)...) {}

  auto take() {
    settle_failures();
    return std::apply(
        [](auto&... each) { return std::tuple<decltype(share_of<Rule>(each))...>(placed_share_of<Rule>(each)...); },
        children_);
  }

 private:
  bool start_children() override {
    if constexpr (sizeof...(W) == 0 && Rule != join_rule::all) throw_empty_race();
    const auto start_each = [this](auto&... each) __attribute__((always_inline)) {
      [[maybe_unused]] const std::size_t first = started();
      [[maybe_unused]] std::size_t index = 0;  // NOLINT(misc-const-correctness): the fold counts
      return ((index++ < first || start_child(each)) && ...) && is_idle();
    };
    return std::apply(start_each, children_);
  }

  child_view child_at(std::size_t index) noexcept override {
    const auto pick = [index](auto&... each) {
      return std::array<child_view, sizeof...(W)>{child_view{each, each.inner}...}[index];
    };
    return std::apply(pick, children_);
  }

  std::tuple<join_child<W>...> children_;
};

template <join_rule Rule, class W>
class [[nodiscard]] range_join final : public join_wait {
 public:
  static constexpr bool runs_tasks = W::runs_tasks;

  explicit range_join(join_children<W> children) : join_wait(Rule, children.size()), children_(std::move(children)) {}

  auto take() {
    settle_failures();
    std::vector<decltype(share_of<Rule>(children_.front()))> shares;
    shares.reserve(children_.size());
    for (auto& each : children_) shares.emplace_back(placed_share_of<Rule>(each));
    return shares;
  }

 private:
  bool start_children() override {
    if (Rule != join_rule::all && children_.empty()) throw_empty_race();
    for (auto& each : std::span(children_).subspan(started())) {
      if (!start_child(each)) return false;
    }
    return is_idle();
  }

  child_view child_at(std::size_t index) noexcept override { return {children_[index], children_[index].inner}; }

  join_children<W> children_;
};

template <class R>
concept awaitable_range = !awaitable<R> && awaitable<std::ranges::range_value_t<R>>;

/// The elements of a container that is an rvalue are owned, and those of any other range are as it gives them.
template <join_rule Rule, class R>
auto join_range(R&& range) {
  refuse_if_fragile_argument<R>();
  constexpr bool owned = !std::is_lvalue_reference_v<R> && !std::ranges::view<R>;
  using element =
      std::conditional_t<owned, std::ranges::range_rvalue_reference_t<R>, std::ranges::range_reference_t<R>>;
  using child = wait_for_type<element>;
  join_children<child> children;
  if constexpr (std::ranges::sized_range<R>) children.reserve(std::ranges::size(range));
  for (auto&& each : range) children.emplace_back(as_wait(static_cast<element&&>(each)));
  return range_join<Rule, child>(std::move(children));
}

template <join_rule Rule, class... A>
[[gnu::always_inline]] inline auto join_pack(A&&... awaitables) {
  return pack_join<Rule, wait_for_type<A>...>(as_wait(std::forward<A>(awaitables))...);
}

}  // namespace gyre::detail
