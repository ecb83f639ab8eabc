// Each way of handing work to a loop, from each place. A result comes to a loop by callback, and to a plain thread by
// `std::future`.

#include <array>
#include <future>
#include <optional>
#include <vector>

#include <asio/use_future.hpp>

#include "tasks.hpp"

namespace bench {
namespace {

/// The caller's loop, and the loop that its work is for.
template <from Caller>
class loop_pair {
 public:
  loop_pair() {
    if constexpr (Caller != from::local) away_.emplace();
  }

  [[nodiscard]] executor home() { return home_.get_executor(); }
  [[nodiscard]] executor target() { return away_ ? away_->get_executor() : home(); }

  /// Returns when both loops have run out of work.
  void finish() {
    home_.run();
    if (away_) away_->finish();
  }

 private:
  asio::io_context home_{one_thread};
  std::optional<background_loop> away_;
};

struct receiver {
  executor loop;
  std::vector<timer> timers{};
  alignas(128) std::uint64_t sum = 0;
};

template <std::size_t Bytes = 8>
void execute(receiver& target, std::uint64_t value) {
  asio::post(target.loop, [&target, held = cargo<Bytes>(value)] { target.sum += held.value(); });
}

void schedule(receiver& target, std::uint64_t value) {
  timer& made = target.timers.emplace_back(target.loop, std::chrono::microseconds(value % 1000));
  made.async_wait([&target, value](asio::error_code) { target.sum += value; });
}

template <auto Post>
task<> post_in_batches(receiver& target, std::size_t count, std::size_t batch) {
  for (std::size_t next = 0; next < count;) {
    for (const auto end = std::min(next + batch, count); next < end; ++next) Post(target, next);
    co_await asio::post(use_task);
  }
}

template <from Caller, auto Post>
double flood(std::size_t count, std::size_t batch) {
  loop_pair<Caller> loops;
  receiver target{loops.target()};
  target.timers.reserve(count);
  const stopwatch watch;
  if constexpr (Caller == from::thread) {
    for (std::size_t i = 0; i < count; ++i) Post(target, i);
  } else {
    spawn(loops.home(), post_in_batches<Post>(target, count, batch));
  }
  loops.finish();
  check_sum(target.sum, count);
  return watch.nanoseconds_per(count);
}

/// Asio has no scope. The last result of a batch wakes the task that waits for it.
struct collector {
  void add(std::uint64_t value) {
    sum += value;
    if (--missing == 0) complete.notify_all();
  }
  auto handler() {
    return [this](const std::exception_ptr&, std::uint64_t value) { add(value); };
  }

  executor home;
  notifier complete{home};
  alignas(128) std::size_t missing = 0;
  std::uint64_t sum = 0;
};

template <std::size_t Bytes = 8>
void submit(const executor& target, collector& results, std::uint64_t value) {
  asio::post(target, [&results, held = cargo<Bytes>(value)] {
    asio::post(results.home, [&results, result = held.value()] { results.add(result); });
  });
}

void spawn_here(const executor& target, collector& results, std::uint64_t value) {
  asio::co_spawn(target, identity(value), results.handler());
}

void spawn_there(const executor& target, collector& results, std::uint64_t value) {
  asio::co_spawn(target, identity(value), asio::bind_executor(results.home, results.handler()));
}

template <std::size_t Bytes>
task<std::uint64_t> hold_buffer(std::uint64_t value) {
  std::array<volatile std::uint64_t, Bytes / sizeof value> buffer;
  buffer[value % buffer.size()] = value;
  co_await asio::post(use_task);
  const std::uint64_t kept = buffer[value % buffer.size()];
  co_return kept;
}

template <std::size_t Bytes>
void spawn_large(const executor& target, collector& results, std::uint64_t value) {
  asio::co_spawn(target, hold_buffer<Bytes>(value), results.handler());
}

template <auto Start>
task<> await_batches(executor target, collector& results, std::size_t count, std::size_t batch) {
  for (std::size_t next = 0; next < count;) {
    results.missing = std::min(batch, count - next);
    for (const auto end = next + results.missing; next < end; ++next) Start(target, results, next);
    if (results.missing != 0) co_await results.complete.wait();
  }
}

template <from Caller, auto Start>
double gather(std::size_t count, std::size_t batch) {
  loop_pair<Caller> loops;
  collector results{loops.home()};
  const stopwatch watch;
  spawn(loops.home(), await_batches<Start>(loops.target(), results, count, batch));
  loops.finish();
  check_sum(results.sum, count);
  return watch.nanoseconds_per(count);
}

using number = std::future<std::uint64_t>;

number promise(const executor& target, std::uint64_t value) {
  std::promise<std::uint64_t> result;
  auto future = result.get_future();
  asio::post(target, [kept = std::move(result), value]() mutable { kept.set_value(value); });
  return future;
}

number spawn_for_thread(const executor& target, std::uint64_t value) {
  return asio::co_spawn(target, identity(value), asio::use_future);
}

template <auto Start>
double gather_on_thread(std::size_t count, std::size_t batch) {
  background_loop loop;
  const auto target = loop.get_executor();
  return time_batches(count, batch, [&](std::size_t index) { return Start(target, index); });
}

}  // namespace

workload_list submit_workloads() {
  return {
      {"execute", unsized<flood<from::thread, execute<>>>},
      {"execute-local", flood<from::local, execute<>>, 1000},
      {"execute-remote", flood<from::remote, execute<>>, 1000},
      {"execute-256", unsized<flood<from::thread, execute<256>>>},
      {"execute-4k", unsized<flood<from::thread, execute<4096>>>},
      {"execute-local-256", flood<from::local, execute<256>>, 1000},
      {"execute-local-4k", flood<from::local, execute<4096>>, 1000},
      {"schedule", unsized<flood<from::thread, schedule>>},
      {"schedule-local", flood<from::local, schedule>, 1000},
      {"schedule-remote", flood<from::remote, schedule>, 1000},
      {"submit", gather_on_thread<promise>, 1000},
      {"submit-wait", gather_on_thread<promise>, 1},
      {"submit-local", gather<from::local, submit<>>, 1000},
      {"submit-remote", gather<from::remote, submit<>>, 1000},
      {"submit-remote-256", gather<from::remote, submit<256>>, 1000},
      {"submit-remote-4k", gather<from::remote, submit<4096>>, 1000},
      {"spawn-local", gather<from::local, spawn_here>, 1000},
      {"spawn-remote", gather<from::remote, spawn_there>, 1000},
      {"spawn-thread", gather_on_thread<spawn_for_thread>, 1000},
      {"frame-4k", gather<from::local, spawn_large<4096>>, 1000},
      {"frame-64k", gather<from::local, spawn_large<65536>>, 1000},
      {"promise-thread", gather_on_thread<promise>, 1000},
      // These are all the same thing to Asio.
      {"when-all-range", gather<from::local, spawn_here>, 1000},
      {"scope", gather<from::local, spawn_here>, 100},
      {"task-group", gather<from::local, spawn_here>, 100},
      {"scope-remote", gather<from::remote, spawn_there>, 100},
      {"task-group-remote", gather<from::remote, spawn_there>, 100},
  };
}

}  // namespace bench
