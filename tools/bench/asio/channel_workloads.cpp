// Asio's asynchronous channel calls always go through the scheduler, so both ends try the immediate call first.

#include <asio/experimental/basic_channel.hpp>
#include <asio/experimental/basic_concurrent_channel.hpp>
#include <asio/experimental/channel_traits.hpp>

#include "../contestant.hpp"
#include "loops.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using traits = asio::experimental::channel_traits<>;
using signature = void(asio::error_code, std::uint64_t);
using local_channel = asio::experimental::basic_channel<executor, traits, signature>;
using shared_channel = asio::experimental::basic_concurrent_channel<executor, traits, signature>;

constexpr std::size_t capacity = 1024;

template <typename Channel>
task<> produce(Channel& values, std::size_t count) {
  const asio::error_code no_error;
  for (std::uint64_t i = 0; i < count; ++i) {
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

}  // namespace

double channel(std::size_t count) {
  asio::io_context loop(one_thread);
  local_channel values(loop.get_executor(), capacity);
  const stopwatch watch;
  spawn(loop.get_executor(), produce(values, count));
  spawn(loop.get_executor(), consume(values, count));
  loop.run();
  return watch.nanoseconds_per(count);
}

double channel_across(std::size_t count) {
  asio::io_context consumer(one_thread);
  shared_channel values(consumer.get_executor(), capacity);
  background_loop producer;
  const stopwatch watch;
  spawn(producer.get_executor(), produce(values, count));
  spawn(consumer.get_executor(), consume(values, count));
  consumer.run();
  return watch.nanoseconds_per(count);
}

}  // namespace bench
