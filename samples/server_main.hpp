// What every sample server has in common: its command line, its start-up line, and how it stops.
#pragma once

#include <gyre/loop/loop_group.hpp>
#include <gyre/net/tcp.hpp>
#include <gyre/task/task.hpp>

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

namespace samples {

/// A `--name VALUE` option of one server.
struct option {
  const char* name;
  const char* value_name;
  const char* help;
  std::function<void(std::string_view)> set;  ///< Throws `std::invalid_argument` for a bad value.
};

struct server_description {
  const char* name;
  const char* summary;
  const char* default_address;
  std::vector<option> options = {};
};

/// Reads the value of a numeric option. Throws: `std::invalid_argument` that gives the range.
std::size_t parse_number(std::string_view text, std::size_t least, std::size_t most);

/// Serves on a bound listener until the workers shut down.
using server_body = std::function<gyre::task<>(gyre::tcp_listener, gyre::loop_group& workers)>;

/// Reads the command line, binds, prints `listening on HOST:PORT`, and runs `body` on the first worker.
/// SIGINT or SIGTERM drains the workers, and a second signal cuts that short; SIGUSR1 lists the tasks.
/// Returns the exit status.
int server_main(int argc, char** argv, server_description description, const server_body& body);

}  // namespace samples
