#include <gyre/task/task.hpp>

#include "support/support.hpp"

#include <coroutine>
#include <stdexcept>

using namespace testing;

namespace {

gyre::task<int> give(int value) { co_return value; }

gyre::task<> fail(const char* message) {
  co_await gyre::yield();
  throw std::runtime_error(message);
}

/// Notes the thread on which it is destroyed.
class thread_witness {
 public:
  explicit thread_witness(std::thread::id& note) : note_(note) {}
  thread_witness(thread_witness&&) = delete;
  ~thread_witness() { note_ = std::this_thread::get_id(); }

 private:
  std::thread::id& note_;
};

gyre::task<int> visit(gyre::event_loop& there, std::thread::id& destroyed_on, bool then_fail) {
  const thread_witness local(destroyed_on);
  co_await gyre::switch_to(there);
  if (then_fail) throw std::runtime_error("over there");
  co_return there.in_event_loop() ? 1 : 0;
}

/// A third party's awaitable, which cannot be moved and resumes on a thread of its own.
class from_another_thread {
 public:
  from_another_thread(std::thread& worker, int value) : worker_(worker), value_(value) {}
  from_another_thread(from_another_thread&&) = delete;
  ~from_another_thread() = default;

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> caller) {
    std::thread& worker = worker_;
    worker = std::thread([caller] { caller.resume(); });
  }
  [[nodiscard]] int await_resume() const {
    if (value_ < 0) throw std::range_error("negative");
    return value_;
  }

 private:
  std::thread& worker_;
  int value_;
};

struct with_operator {
  std::suspend_never operator co_await() const noexcept { return {}; }
};

gyre::async_generator<int> count_to(int last, tracked /*held*/) {
  for (int number = 1; number <= last; ++number) {
    co_await gyre::yield();
    co_yield number;
  }
}

gyre::task_local<std::string> request_id;

std::string current_request() { return request_id.get() != nullptr ? *request_id.get() : "none"; }

gyre::task<std::string> read_request() { co_return current_request(); }

// Without -fno-tree-slp-vectorize, g++ 12 and 13 miscompile these.
[[gnu::noinline]] gyre::task<std::vector<int>> gather_between_sleeps(std::size_t count) {
  std::vector<int> values;
  while (values.size() < count) {
    values.push_back(1);
    co_await gyre::sleep_for(1s);
  }
  co_return values;
}

[[gnu::noinline]] gyre::task<std::vector<int>> gather_between_calls(gyre::task<> (*step)(), std::size_t count) {
  std::vector<int> values;
  while (values.size() < count) {
    values.push_back(1);
    co_await step();
  }
  co_return values;
}

}  // namespace

TEST_CASE("a task is lazy, and one that never runs is still destroyed") {
  std::atomic<int> live{0};
  bool ran = false;
  const auto body = [](tracked /*held*/, bool& flag) -> gyre::task<> {
    flag = true;
    co_return;
  };
  {
    const gyre::task<> unused = body(tracked(live), ran);
    CHECK(live == 1);
  }
  CHECK(live == 0);
  CHECK_FALSE(ran);
}

TEST_CASE("run gives the value, move-only ones too, or throws the exception") {
  CHECK(gyre::run(give(7)) == 7);
  CHECK(*in_task([]() -> gyre::task<std::unique_ptr<int>> { co_return std::make_unique<int>(3); }) == 3);
  CHECK(message_of<std::runtime_error>([] { gyre::run(fail("broken")); }) == "broken");
}

TEST_CASE("awaiting a task twice names the misuse") {
  const auto twice = []() -> gyre::task<> {
    auto once = give(1);
    co_await once;
    co_await once;
  };
  CHECK(contains(message_of<std::logic_error>([&] { in_task(twice); }), "only once"));
}

TEST_CASE("a caller stays on its loop when its callee switches, and the callee's locals die where it ends") {
  gyre::event_loop other;
  const auto other_thread = other.submit([] { return std::this_thread::get_id(); }).get();
  in_task([&]() -> gyre::task<> {
    const gyre::event_loop& home = gyre::this_loop();
    std::thread::id destroyed_on;
    const int was_there = co_await visit(other, destroyed_on, false);
    CHECK(was_there == 1);
    CHECK(home.in_event_loop());
    CHECK(destroyed_on == other_thread);

    const bool threw = co_await throws<std::runtime_error>(visit(other, destroyed_on, true));
    CHECK(threw);
    CHECK(home.in_event_loop());
  });
}

TEST_CASE("switching to the loop that a task is on does not suspend, and yielding does") {
  in_task([]() -> gyre::task<> {
    bool other_ran = false;
    gyre::this_loop().execute([&] { other_ran = true; });
    for (int time = 0; time < 10'000; ++time) co_await gyre::switch_to(gyre::this_loop());
    CHECK_FALSE(other_ran);
    co_await gyre::yield();
    CHECK(other_ran);
  });
}

TEST_CASE("a refused switch throws on the loop that the task was on") {
  gyre::event_loop gone;
  gone.shutdown().get();
  in_task([&]() -> gyre::task<> {
    const gyre::event_loop& home = gyre::this_loop();
    bool refused = false;
    try {
      co_await gyre::switch_to(gone);
    } catch (const gyre::rejected_execution&) {
      refused = home.in_event_loop();
    }
    CHECK(refused);
    co_await gyre::sleep_for(1us);
  });
}

TEST_CASE("after a third party's awaitable a task is back on its loop") {
  in_task([]() -> gyre::task<> {
    const gyre::event_loop& home = gyre::this_loop();
    std::thread worker;
    const int value = co_await from_another_thread(worker, 5);
    CHECK(value == 5);
    CHECK(home.in_event_loop());
    worker.join();

    from_another_thread failing(worker, -1);
    bool caught_at_home = false;
    try {
      co_await gyre::with_timeout(1h, failing);
    } catch (const std::range_error&) {
      caught_at_home = home.in_event_loop();
    }
    CHECK(caught_at_home);
    worker.join();

    co_await gyre::when_all(with_operator(), std::suspend_never());
  });
}

TEST_CASE("a generator gives its values and then ends, and can be abandoned half way") {
  std::atomic<int> live{0};
  in_task([&]() -> gyre::task<> {
    auto whole = count_to(3, tracked(live));
    std::vector<int> seen;
    while (const auto number = co_await whole.next()) seen.push_back(*number);
    CHECK(seen == std::vector{1, 2, 3});
    const auto after_end = co_await whole.next();
    CHECK_FALSE(after_end);

    auto half = count_to(100, tracked(live));
    const auto first = co_await gyre::with_timeout(1h, half.next());
    CHECK(first == 1);
  });
  CHECK(live == 0);
}

TEST_CASE("a generator that has switched stays on its loop, and its consumer on its own") {
  gyre::event_loop other;
  const auto from_afar = [&]() -> gyre::async_generator<bool> {
    co_await gyre::switch_to(other);
    for (int time = 0; time < 3; ++time) co_yield other.in_event_loop();
    throw std::runtime_error("the end");
  };
  in_task([&]() -> gyre::task<> {
    auto places = from_afar();
    for (int time = 0; time < 3; ++time) {
      const auto was_there = co_await places.next();
      CHECK(was_there == true);
      CHECK_FALSE(other.in_event_loop());
    }
    const bool threw = co_await throws<std::runtime_error>(places.next());
    CHECK(threw);
  });
}

TEST_CASE("a generator that was cancelled inside does not pass for one that has ended") {
  const auto stuck = []() -> gyre::async_generator<int> {
    co_await forever();
    co_yield 1;
  };
  in_task([&]() -> gyre::task<> {
    auto values = stuck();
    const bool timed_out = co_await throws<gyre::timed_out>(gyre::with_timeout(1ms, values.next()));
    CHECK(timed_out);
    const bool refused = co_await throws<std::logic_error>(values.next());
    CHECK(refused);
  });
}

TEST_CASE("a task_local follows switches, children and offload, but not a detached spawn") {
  gyre::event_loop other;
  CHECK(current_request() == "none");
  CHECK_THROWS_AS(request_id.set("outside"), std::logic_error);
  in_task([&]() -> gyre::task<> {
    request_id.set("a");
    const auto [child, pooled] = co_await gyre::when_all(read_request(), gyre::offload(current_request));
    CHECK(child == "a");
    CHECK(pooled == "a");
    const std::string detached = co_await gyre::spawn(read_request());
    CHECK(detached == "none");

    const std::string inner = co_await request_id.with("b", read_request());
    CHECK(inner == "b");

    std::string in_scope;
    co_await gyre::with_scope([&](gyre::scope& children) {
      request_id.set("c");
      children.spawn_on(other, [&] { in_scope = current_request(); });
    });
    CHECK(in_scope == "c");

    co_await gyre::switch_to(other);
    CHECK(current_request() == "a");
  });
}

TEST_CASE("a vector that a loop of awaits has filled is returned whole") {
  const auto step = []() -> gyre::task<> { co_await gyre::yield(); };
  CHECK(gyre::run(gather_between_sleeps(5), virtual_time()) == std::vector(5, 1));
  CHECK(gyre::run(gather_between_calls(step, 5)) == std::vector(5, 1));
}
