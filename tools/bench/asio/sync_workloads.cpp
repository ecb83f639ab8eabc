// Channels and events. Asio's asynchronous channel calls always go through the scheduler, so in every workload both
// ends try the immediate call first.

#include <asio/experimental/basic_channel.hpp>
#include <asio/experimental/basic_concurrent_channel.hpp>
#include <asio/experimental/channel_traits.hpp>

#include "tasks.hpp"

namespace bench {
namespace {

using traits = asio::experimental::channel_traits<>;
using signature = void(asio::error_code, std::uint64_t);
using local_channel = asio::experimental::basic_channel<executor, traits, signature>;
using shared_channel = asio::experimental::basic_concurrent_channel<executor, traits, signature>;

template <typename Channel>
task<> produce(Channel& values, std::uint64_t first, std::uint64_t end) {
  const asio::error_code no_error;
  for (std::uint64_t i = first; i < end; ++i) {
    if (!values.try_send(no_error, i)) co_await values.async_send(no_error, i, use_task);
  }
}

template <typename Channel>
task<> consume(Channel& values, std::size_t count) {
  std::uint64_t sum = 0;
  const auto add = [&sum](asio::error_code, std::uint64_t value) { sum += value; };
  for (std::size_t i = 0; i < count; ++i) {
    if (!values.try_receive(add)) sum += co_await values.async_receive(use_task);
  }
  check_sum(sum, count);
}

template <from Sender>
double pass_values(std::size_t count, std::size_t capacity, std::size_t producers) {
  asio::io_context consumer(one_thread);
  std::conditional_t<Sender == from::local, local_channel, shared_channel> values(consumer.get_executor(), capacity);
  background_loop other;
  const auto sender = Sender == from::local ? consumer.get_executor() : other.get_executor();
  const auto each = share(count, producers);
  const stopwatch watch;
  for (std::size_t i = 0; i < producers; ++i) spawn(sender, produce(values, i * each, (i + 1) * each));
  spawn(consumer.get_executor(), consume(values, each * producers));
  consumer.run();
  return watch.nanoseconds_per(each * producers);
}

template <from Sender>
double one_producer(std::size_t count, std::size_t capacity) {
  return pass_values<Sender>(count, capacity, 1);
}

template <from Sender>
double many_producers(std::size_t count, std::size_t producers) {
  return pass_values<Sender>(count, channel_capacity, producers);
}

struct broadcast {
  std::size_t waiters;
  std::size_t rounds;
  notifier begun;
  notifier all_waiting;
  std::size_t waits = 0;
};

task<> keep_waiting(broadcast& shared) {
  for (std::size_t round = 0; round < shared.rounds; ++round) {
    if (++shared.waits == (round + 1) * shared.waiters) shared.all_waiting.notify_all();
    co_await shared.begun.wait();
  }
}

task<> keep_notifying(broadcast& shared) {
  for (std::size_t round = 0; round < shared.rounds; ++round) {
    if (shared.waits < (round + 1) * shared.waiters) co_await shared.all_waiting.wait();
    shared.begun.notify_all();
  }
}

double event(std::size_t count, std::size_t waiters) {
  asio::io_context context(one_thread);
  const auto loop = context.get_executor();
  broadcast shared{waiters, share(count, waiters), notifier(loop), notifier(loop)};
  const stopwatch watch;
  for (std::size_t i = 0; i < waiters; ++i) spawn(loop, keep_waiting(shared));
  spawn(loop, keep_notifying(shared));
  context.run();
  check(shared.waits == shared.rounds * waiters);
  return watch.nanoseconds_per(shared.waits);
}

}  // namespace

workload_list sync_workloads() {
  return {
      {"channel", one_producer<from::local>, channel_capacity},
      {"channel-across", one_producer<from::remote>, channel_capacity},
      {"send-local", one_producer<from::local>, channel_capacity},
      {"send-remote", one_producer<from::remote>, channel_capacity},
      {"producers-local", many_producers<from::local>, 100},
      {"producers-remote", many_producers<from::remote>, 100},
      {"event-local", event, 100},
  };
}

}  // namespace bench
