#include "echo_load.hpp"

#include <sys/epoll.h>

#include <array>
#include <deque>
#include <stdexcept>

#include <fmt/core.h>

#include "../contestant.hpp"

namespace bench {
namespace {

constexpr double patience_seconds = 5;
constexpr std::size_t scratch_size = 256 << 10;
constexpr int events_per_poll = 256;

}  // namespace

echo_load::echo_load(std::uint16_t port, std::size_t connections, const traffic& wanted)
    : epoll_(checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")), scratch_(scratch_size) {
  connections_.reserve(connections);  // The events point into the vector.
  const stopwatch watch;
  while (connections_.size() < connections) {
    if (watch.seconds() > patience_seconds) {
      throw std::runtime_error(
          fmt::format("only {} connections were made in {} s", connections_.size(), patience_seconds));
    }
    auto& added = connections_.emplace_back(port, wanted);
    epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.ptr = &added}};
    checked(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, added.native_handle(), &interest), "epoll_ctl");
  }
}

template <typename F>
void echo_load::poll(F on_echo) {
  std::array<epoll_event, events_per_poll> events;
  const int ready = ::epoll_wait(epoll_.get(), events.data(), events_per_poll, 0);
  for (const auto& event : std::span(events).first(static_cast<std::size_t>(checked(ready, "epoll_wait")))) {
    auto& peer = *static_cast<connection*>(event.data.ptr);
    if (peer.advance(scratch_)) on_echo(peer);
  }
}

void echo_load::start() {
  for (auto& peer : connections_) peer.start(serial_++);
}

std::uint64_t echo_load::sustain(double seconds) {
  const auto first = serial_;
  for (const stopwatch watch; watch.seconds() < seconds;) poll([this](connection& peer) { peer.start(serial_++); });
  return serial_ - first;
}

std::vector<double> echo_load::offer(std::size_t count, double rate) {
  std::vector<double> latencies(count);
  std::vector<std::size_t> carried(connections_.size());  // The number of the message on each connection.
  std::deque<connection*> idle;
  for (auto& peer : connections_) idle.push_back(&peer);
  const auto due = [rate](std::size_t number) { return static_cast<double>(number) / rate; };
  const auto carried_by = [&](connection& peer) -> std::size_t& {
    return carried[static_cast<std::size_t>(&peer - connections_.data())];
  };

  const stopwatch watch;
  for (std::size_t started = 0, ended = 0; ended < count;) {
    const double now = watch.seconds();
    if (now > due(count) + patience_seconds) {
      throw std::runtime_error(fmt::format("{} messages had no echo within {} s", count - ended, patience_seconds));
    }
    for (; started < count && due(started) <= now && !idle.empty(); idle.pop_front()) {
      carried_by(*idle.front()) = started++;
      idle.front()->start(serial_++);
    }
    poll([&](connection& peer) {
      latencies[ended++] = watch.seconds() - due(carried_by(peer));
      idle.push_back(&peer);
    });
  }
  return latencies;
}

void echo_load::drain() {
  auto in_flight = connections_.size();
  for (const stopwatch watch; in_flight != 0;) {
    if (watch.seconds() > patience_seconds) {
      throw std::runtime_error(fmt::format("{} connections had no echo within {} s", in_flight, patience_seconds));
    }
    poll([&in_flight](connection&) { --in_flight; });
  }
}

}  // namespace bench
