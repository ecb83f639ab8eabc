// Each way of handing work to a loop, from each place.

#include "loops.hpp"

#include <array>
#include <vector>

namespace bench {
namespace {

/// Adds up the numbers below `count` on a loop, and tells a plain thread when it has them all.
class tally {
 public:
  explicit tally(std::size_t count) : missing_(count) {}

  void add(std::uint64_t value) {
    sum_ += value;
    if (--missing_ == 0) complete_.set_value(sum_);
  }
  std::uint64_t wait() { return complete_.get_future().get(); }

 private:
  alignas(128) std::size_t missing_;
  std::uint64_t sum_ = 0;
  gyre::promise<std::uint64_t> complete_;
};

template <std::size_t Bytes = 8>
void execute(gyre::event_loop& target, tally& ran, std::uint64_t value) {
  target.execute([&ran, held = cargo<Bytes>(value)] { ran.add(held.value()); });
}

void schedule(gyre::event_loop& target, tally& ran, std::uint64_t value) {
  target.schedule(std::chrono::microseconds(value % 1000), [&ran, value] { ran.add(value); });
}

template <auto Post>
gyre::task<> post_in_batches(gyre::event_loop& target, tally& ran, std::size_t count, std::size_t batch) {
  for (std::size_t next = 0; next < count;) {
    for (const auto end = std::min(next + batch, count); next < end; ++next) Post(target, ran, next);
    co_await gyre::yield();
  }
}

/// Posts without waiting for results. A loop that posts yields after each batch.
template <from Caller, auto Post>
double flood(std::size_t count, std::size_t batch) {
  tally ran(count);
  started_loops loops(Caller);
  gyre::event_loop& target = loops.away();
  const stopwatch watch;
  if constexpr (Caller == from::thread) {
    for (std::size_t index = 0; index < count; ++index) Post(target, ran, index);
  } else {
    loops.home().spawn(post_in_batches<Post>(target, ran, count, batch));
  }
  check_sum(ran.wait(), count);
  return watch.nanoseconds_per(count);
}

using number = gyre::future<std::uint64_t>;

template <std::size_t Bytes = 8>
number submit(gyre::event_loop& target, std::uint64_t value) {
  return target.submit([held = cargo<Bytes>(value)] { return held.value(); });
}

number spawn(gyre::event_loop& target, std::uint64_t value) { return target.spawn(give(value)); }

template <std::size_t Bytes>
gyre::task<std::uint64_t> hold_buffer(std::uint64_t value) {
  std::array<volatile std::uint64_t, Bytes / sizeof value> buffer;
  buffer[value % buffer.size()] = value;
  co_await gyre::yield();
  const std::uint64_t kept = buffer[value % buffer.size()];
  co_return kept;
}

template <std::size_t Bytes>
number spawn_large(gyre::event_loop& target, std::uint64_t value) {
  return target.spawn(hold_buffer<Bytes>(value));
}

number promise(gyre::event_loop& target, std::uint64_t value) {
  gyre::promise<std::uint64_t> result;
  auto future = result.get_future();
  if (target.in_event_loop()) {
    result.set_value(value);
  } else {
    target.execute([kept = std::move(result), value] { kept.set_value(value); });
  }
  return future;
}

template <auto Start>
gyre::task<> await_batches(gyre::event_loop& target, std::size_t count, std::size_t batch) {
  std::vector<number> started;
  std::uint64_t sum = 0;
  for (std::size_t next = 0; next < count; started.clear()) {
    while (next < count && started.size() < batch) started.push_back(Start(target, next++));
    for (auto& each : started) sum += co_await std::move(each);
  }
  check_sum(sum, count);
}

/// Starts a batch, and then takes each result.
template <from Caller, auto Start>
double gather(std::size_t count, std::size_t batch) {
  started_loops loops(Caller);
  gyre::event_loop& target = loops.away();
  if constexpr (Caller != from::thread) return time_on(loops.home(), count, await_batches<Start>(target, count, batch));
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
      {"submit", gather<from::thread, submit<>>, 1000},
      {"submit-wait", gather<from::thread, submit<>>, 1},
      {"submit-local", gather<from::local, submit<>>, 1000},
      {"submit-remote", gather<from::remote, submit<>>, 1000},
      {"submit-remote-256", gather<from::remote, submit<256>>, 1000},
      {"submit-remote-4k", gather<from::remote, submit<4096>>, 1000},
      {"spawn-local", gather<from::local, spawn>, 1000},
      {"spawn-remote", gather<from::remote, spawn>, 1000},
      {"spawn-thread", gather<from::thread, spawn>, 1000},
      {"frame-4k", gather<from::local, spawn_large<4096>>, 1000},
      {"frame-64k", gather<from::local, spawn_large<65536>>, 1000},
      {"promise-local", gather<from::local, promise>, 1000},
      {"promise-remote", gather<from::remote, promise>, 1000},
      {"promise-thread", gather<from::thread, promise>, 1000},
  };
}

}  // namespace bench
