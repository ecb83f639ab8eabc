#pragma once

#include <gyre/gyre.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace testing {

gyre::task<> echo(gyre::tcp_stream peer);

/// Serves `echo` on loopback until `loop` shuts down.
gyre::endpoint start_echo_server(gyre::event_loop& loop);

/// Reads `size` bytes, or fewer if the stream ends.
gyre::task<std::string> read_up_to(gyre::tcp_stream& source, std::size_t size);

/// Sends `text`, and throws unless it comes back.
gyre::task<> round_trip(gyre::tcp_stream& server, std::string_view text);

/// Both ends of a new connection.
gyre::task<std::pair<gyre::tcp_stream, gyre::tcp_stream>> tcp_pair();

}  // namespace testing
