// gyre-chat: sends each line to every other client, whichever loop they are on.
//
// One task owns the list of members, and the rest reach it through channels. Speakers wait for room in its inbox, but
// it never waits for a member's outbox: one that is full belongs to a client that has stopped reading.

#include "server_main.hpp"

#include <gyre/gyre.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace {

constexpr std::size_t max_line_size = 4096;
constexpr std::size_t inbox_size = 64;
constexpr std::size_t outbox_size = 2048;
constexpr std::chrono::seconds time_to_hear_the_rest{3};

/// Whole lines that came in one read. All members share one copy.
using text = std::shared_ptr<const std::string>;

struct member {
  gyre::channel<text> outbox{outbox_size};
  gyre::event dropped;
};

struct message {
  std::shared_ptr<member> from;
  text lines;  ///< Null when `from` joins.
};

using room = gyre::channel<message>;

gyre::task<> broadcast(room inbox) {
  std::vector<std::shared_ptr<member>> members;
  while (const auto next = co_await inbox.receive()) {
    std::erase_if(members, [&](const auto& each) {
      if (!next->lines || each == next->from) return each->outbox.closed();
      const gyre::result<> sent = each->outbox.try_send(next->lines);
      if (sent.error() == gyre::channel_errc::full) each->dropped.set();
      return !sent;
    });
    if (!next->lines) members.push_back(next->from);
  }
  for (const auto& each : members) each->outbox.close();
}

gyre::task<> speak(gyre::tcp_stream& peer, std::shared_ptr<member> self, room inbox) {
  gyre::buffered_reader input(peer, {.max_size = max_line_size, .buffer_size = max_line_size});
  while (auto line = co_await input.read_line()) {
    const auto lines = std::make_shared<std::string>();
    for (; line; line = input.try_read_line()) lines->append(*line).push_back('\n');
    // Once the room has closed, lines are read and dropped.
    [[maybe_unused]] const auto sent = co_await gyre::as_result(inbox.emplace(self, lines));
  }
  self->outbox.close();
  co_await gyre::sleep_for(time_to_hear_the_rest);  // `hear` still sends what is in the outbox, and then ends this.
}

gyre::task<> hear(gyre::tcp_stream& peer, member& self) {
  gyre::buffered_writer output(peer);
  while (const auto lines = co_await self.outbox.receive()) {
    co_await output.write(**lines);
    if (self.outbox.size() == 0) co_await output.flush();
  }
}

gyre::task<> chat(gyre::tcp_stream peer, room inbox) {
  const auto self = std::make_shared<member>();
  const auto joined = co_await gyre::as_result(inbox.emplace(self, nullptr));
  if (!joined) co_return;
  // The first to end cancels the others, even a write that the client will never take.
  co_await gyre::finally(gyre::when_any(speak(peer, self, inbox), hear(peer, *self), self->dropped.wait()),
                         [&] { self->outbox.close(); });
}

/// What has been said is still delivered: a closed channel drains, and then `broadcast` closes the outboxes.
gyre::task<> close_on_shutdown(room inbox) {
  co_await gyre::wait_for_shutdown();
  inbox.close();
}

gyre::task<> host(gyre::tcp_listener listener, gyre::loop_group& workers) {
  const room inbox(inbox_size);
  const auto handler = [&](gyre::tcp_stream peer) { return chat(std::move(peer), inbox); };
  co_await gyre::when_all(gyre::serve(std::move(listener), workers, handler), broadcast(inbox),
                          close_on_shutdown(inbox));
}

}  // namespace

int main(int argc, char** argv) {
  return samples::server_main(argc, argv, {"gyre-chat", "Sends each line to every other client.", "127.0.0.1:7002"},
                              host);
}
