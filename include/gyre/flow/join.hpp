// What `when_all`, `when_any` and `first_success` share: start some waits, and end when all of them have.
#pragma once

#include <gyre/core/as_wait.hpp>
#include <gyre/core/basic_wait.hpp>
#include <gyre/core/result.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <ranges>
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
class join_slot : public work {
 protected:
  join_slot() noexcept;
  join_slot(join_slot&&) = default;
  ~join_slot() = default;

 private:
  friend class join_wait;

  virtual bool start(waiter who, bool already_cancelled) = 0;
  virtual wait& inner() noexcept = 0;

  /// Keeps the value of a child that has ended. False if it was cancelled. Throws: its failure.
  virtual bool collect() = 0;

  join_wait* owner_ = nullptr;
  bool running_ = false;
  std::exception_ptr failure_;
};

template <class W>
class join_child final : public join_slot {
 public:
  using value_type = non_void<std::remove_cvref_t<wait_value<W>>>;

  explicit join_child(W&& child) : wait_(std::move(child)) {}

  [[nodiscard]] bool has_value() const noexcept { return left_in_place_ || value_; }
  value_type take() { return left_in_place_ ? take_non_void(wait_) : std::move(value_.value()); }

 private:
  bool start(waiter who, bool already_cancelled) override {
    return already_cancelled ? wait_.skip(who) : wait_.start(who);
  }
  wait& inner() noexcept override { return wait_; }
  bool collect() override {
    if (wait_.cancelled()) return false;
    left_in_place_ = lends_value(wait_);
    if (!left_in_place_) value_.emplace(take_non_void(wait_));
    return true;
  }

  W wait_;
  std::optional<value_type> value_;
  bool left_in_place_ = false;
};

class join_wait : public wait, work {
 public:
  bool start(waiter who);
  bool skip(waiter who);
  void cancel() noexcept final;
  [[nodiscard]] bool cancelled() const noexcept;
  [[nodiscard]] std::string describe() const final;

 protected:
  explicit join_wait(join_rule rule) noexcept : work(&start_later), rule_(rule) {}
  join_wait(join_wait&&) = default;
  ~join_wait() = default;

  /// Logs the failures that the caller will not see. Throws: the one that it is to see.
  void settle_failures();

 private:
  friend class join_slot;

  [[nodiscard]] virtual std::size_t size() const noexcept = 0;
  virtual join_slot& slot(std::size_t index) noexcept = 0;

  static void start_later(work& self) noexcept;
  static void child_ended(work& slot) noexcept;

  void start_children() noexcept;
  void collect(join_slot& child) noexcept;
  void fail(join_slot& child) noexcept;
  [[nodiscard]] bool has_result() const noexcept;

  waiter who_;
  std::size_t running_ = 0;
  std::size_t values_ = 0;
  join_slot* first_failed_ = nullptr;
  join_rule rule_;
  bool cancelling_ = false;
};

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

  explicit pack_join(W&&... children) : join_wait(Rule), children_(std::move(children)...) {}

  auto take() {
    settle_failures();
    return std::apply(
        [](auto&... each) { return std::tuple<decltype(share_of<Rule>(each))...>(placed_share_of<Rule>(each)...); },
        children_);
  }

 private:
  [[nodiscard]] std::size_t size() const noexcept override { return sizeof...(W); }
  join_slot& slot(std::size_t index) noexcept override {
    return *std::apply([&](auto&... each) { return std::array<join_slot*, sizeof...(W)>{&each...}[index]; }, children_);
  }

  std::tuple<join_child<W>...> children_;
};

template <join_rule Rule, class W>
class [[nodiscard]] range_join final : public join_wait {
 public:
  static constexpr bool runs_tasks = W::runs_tasks;

  explicit range_join(std::vector<join_child<W>> children) : join_wait(Rule), children_(std::move(children)) {}

  auto take() {
    settle_failures();
    std::vector<decltype(share_of<Rule>(children_.front()))> shares;
    shares.reserve(children_.size());
    for (auto& each : children_) shares.emplace_back(placed_share_of<Rule>(each));
    return shares;
  }

 private:
  [[nodiscard]] std::size_t size() const noexcept override { return children_.size(); }
  join_slot& slot(std::size_t index) noexcept override { return children_[index]; }

  std::vector<join_child<W>> children_;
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
  std::vector<join_child<child>> children;
  if constexpr (std::ranges::sized_range<R>) children.reserve(std::ranges::size(range));
  for (auto&& each : range) children.emplace_back(as_wait(static_cast<element&&>(each)));
  return range_join<Rule, child>(std::move(children));
}

template <join_rule Rule, class... A>
auto join_pack(A&&... awaitables) {
  return pack_join<Rule, wait_for_type<A>...>(as_wait(std::forward<A>(awaitables))...);
}

}  // namespace gyre::detail
