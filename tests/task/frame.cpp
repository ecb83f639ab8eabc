// Where coroutines' frames lie, and how they are destroyed.

#include <gyre/detail/task/frame.hpp>

#include "support/support.hpp"

#include <array>
#include <bit>

namespace {

using gyre::task;

template <std::size_t Alignment, std::size_t Size>
struct alignas(Alignment) wide {
  explicit wide(int& misplaced) noexcept : count(&misplaced) { check(); }
  wide(const wide& other) noexcept : count(other.count) { check(); }
  wide& operator=(const wide&) = delete;
  ~wide() = default;

  void check() noexcept {
    const volatile auto address = std::bit_cast<std::uintptr_t>(this);  // The compiler takes it for aligned.
    if (address % Alignment != 0) ++*count;
  }

  int* count;
  std::array<char, Size> bytes{};
};

template <class T>
task<T> make(int& misplaced) {
  co_await gyre::yield();
  co_return T(misplaced);
}

template <class T>
gyre::async_generator<T> generate(int& misplaced) {
  co_yield T(misplaced);
}

template <class T>
task<> take_as_parameter(T value) {
  co_await gyre::yield();
  value.check();
}

template <class T>
int misplaced_objects() {
  int misplaced = 0;
  testing::in_task([&]() -> task<> {
    std::vector<task<T>> makers;
    std::vector<task<>> takers;
    std::vector<gyre::async_generator<T>> generators;
    while (makers.size() < 20) {
      makers.push_back(make<T>(misplaced));
      takers.push_back(take_as_parameter(T(misplaced)));
      generators.push_back(generate<T>(misplaced));
    }
    for (auto& each : makers) co_await gyre::spawn(std::move(each));
    for (auto& each : takers) co_await each;
    for (auto& each : generators) co_await each.next();
  });
  return misplaced;
}

/// Checks that it is destroyed in its turn.
class chain_link {
 public:
  chain_link(int number, int& next) noexcept : number_(number), next_(&next) {}
  chain_link(chain_link&& other) noexcept : number_(other.number_), next_(std::exchange(other.next_, nullptr)) {}
  ~chain_link() {
    if (next_ != nullptr && *next_ == number_) ++*next_;
  }

 private:
  int number_;
  int* next_;
};

template <class Inner>
struct stage {
  chain_link own;
  Inner inner;
};

gyre::async_generator<int> pass_on(stage<std::optional<gyre::async_generator<int>>> /*held*/) { co_return; }

task<> wrap(stage<task<>> held) { co_await held.inner; }

constexpr int chain_length = 200'000;

}  // namespace

TEST_CASE("over-aligned results and parameters of coroutines are aligned") {
  CHECK(misplaced_objects<wide<32, 8>>() == 0);
  CHECK(misplaced_objects<wide<64, 8>>() == 0);
  CHECK(misplaced_objects<wide<64, 1000>>() == 0);
  CHECK(misplaced_objects<wide<64, 20'000>>() == 0);
}

TEST_CASE("a chain of 200,000 generators or unstarted tasks is destroyed from the inside out, on a bounded stack") {
  int destroyed = 0;
  SUBCASE("generators") {
    std::optional<gyre::async_generator<int>> chain;
    for (int number = 0; number < chain_length; ++number)
      chain = pass_on({chain_link(number, destroyed), std::move(chain)});
  }
  SUBCASE("tasks") {
    task<> chain;
    for (int number = 0; number < chain_length; ++number)
      chain = wrap({chain_link(number, destroyed), std::move(chain)});
  }
  CHECK(destroyed == chain_length);
}
