// gyre-kv: a store that speaks the Redis protocol, with one shard for each loop and no locks.
// This file talks to a client; `batch::run` takes its commands to the shards with `switch_to`.

#include "batch.hpp"
#include "commands.hpp"
#include "resp.hpp"
#include "server_main.hpp"

#include <gyre/gyre.hpp>

#include <optional>

namespace kv {
namespace {

using namespace std::chrono_literals;

/// Room for the largest command, and for the header that makes one too large.
constexpr std::size_t max_input = max_command_size + 64;

class connection {
 public:
  connection(gyre::tcp_stream& peer, store& data) : input_(peer, {.max_size = max_input}), output_(peer), work_(data) {}

  gyre::task<> serve() {
    while (open_) {
      gather();
      if (!work_.replies().empty()) {
        co_await answer();
      } else if (input_.buffered().empty()) {
        // Between commands, a shutdown ends the wait. Bytes that race with it are kept, and are answered.
        co_await gyre::when_any(input_.fill(), gyre::wait_for_shutdown());
        if (input_.buffered().empty()) co_return;
      } else {
        const std::size_t count = co_await input_.fill();
        if (count == 0) co_return;
      }
    }
    // Closing with input unread would reset the connection, and the last replies could be lost.
    co_await output_.shutdown_write();
    co_await gyre::with_timeout(1s, discard_input());
  }

 private:
  /// Moves the commands that have come into the batch.
  void gather() {
    commands_.release();
    try {
      while (open_ && !work_.full()) {
        const std::size_t size = commands_.read(input_.buffered());
        if (size == 0) break;
        open_ = add_command(work_, commands_.command());
        input_.consume(size);
      }
    } catch (const protocol_error& failure) {
      work_.add_reply(error{std::string("Protocol error: ") + failure.what()});
      open_ = false;
    }
  }

  gyre::task<> answer() {
    co_await work_.run();
    for (const reply& each : work_.replies()) {
      append_reply(output_, each);
      if (!output_.full() && &each != &work_.replies().back()) continue;
      // Some clients send a whole pipeline before they read, so a write that has to wait must not stop the reading.
      const auto flushed = co_await gyre::as_result(gyre::with_timeout(10ms, output_.flush()));
      if (!flushed) co_await gyre::when_any(output_.flush(), read_ahead());
    }
    work_.clear();
    if (input_.buffered().empty() && gyre::this_loop().state() != gyre::loop_state::started) open_ = false;
  }

  gyre::task<> read_ahead() {
    for (std::size_t count = 1; count != 0 && input_.buffered().size() < max_input;) count = co_await input_.fill();
    co_await gyre::sleep_for(std::chrono::hours::max());
  }

  gyre::task<> discard_input() {
    for (std::size_t count = 1; count != 0; count = co_await input_.fill()) input_.consume(input_.buffered().size());
  }

  gyre::buffered_reader<gyre::tcp_stream> input_;
  writer output_;
  command_reader commands_;
  batch work_;
  bool open_ = true;
};

gyre::task<> serve_client(gyre::tcp_stream peer, store& data) {
  connection client(peer, data);
  co_await client.serve();
}

}  // namespace
}  // namespace kv

int main(int argc, char** argv) {
  std::optional<kv::store> data;  // It outlives the loops.
  return samples::server_main(
      argc, argv, {"gyre-kv", "A key-value store in memory that speaks the Redis protocol.", "127.0.0.1:6380"},
      [&](gyre::tcp_listener listener, gyre::loop_group& workers) {
        data.emplace(workers);
        return gyre::serve(std::move(listener), workers,
                           [&](gyre::tcp_stream peer) { return kv::serve_client(std::move(peer), *data); });
      });
}
