#include "../io_workloads.hpp"

#include <gyre/gyre.hpp>

namespace bench {
namespace {

using gyre::task;
using gyre::tcp_listener;
using gyre::tcp_stream;
using gyre::udp_socket;
using tasks = std::vector<task<>>;

constexpr const char* any_port = "127.0.0.1:0";

task<double> time_all(tasks all, std::size_t operations) {
  const stopwatch watch;
  co_await gyre::when_all(std::move(all));
  co_return watch.nanoseconds_per(operations);
}

task<> write_repeatedly(auto sink, std::string block, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) co_await sink.write_all(block);
}

task<> read_all(auto source, std::size_t expected) {
  std::vector<char> buffer(receive_size);
  std::size_t total = 0;
  while (const std::size_t size = co_await source.read_some(buffer)) total += size;
  expect_equal(total, expected);
}

task<> send_repeatedly(gyre::endpoint to, std::string block, std::size_t times) {
  tcp_stream peer = co_await tcp_stream::connect(to);
  co_await write_repeatedly(std::move(peer), std::move(block), times);
}

task<> receive_all(tcp_listener& listener, std::size_t expected) {
  tcp_stream peer = co_await listener.accept();
  co_await read_all(std::move(peer), expected);
}

/// Both sides of a round trip do this, and one of them starts.
task<> pass_back(auto& source, auto& sink, bool starts, std::size_t times) {
  std::array<char, message_size> message{};
  for (std::size_t time = 0; time < times; ++time) {
    if (starts) co_await sink.write_all(message);
    expect_equal(co_await source.read_some(message), message_size);
    if (!starts) co_await sink.write_all(message);
  }
}

task<> receive_lines(tcp_listener& listener, std::size_t expected) {
  tcp_stream peer = co_await listener.accept();
  gyre::buffered_reader reader(peer);
  std::size_t total = 0;
  while (const auto line = co_await reader.read_line()) total += line->size() + 1;
  expect_equal(total, expected);
}

task<> keep_connecting(gyre::endpoint to, std::size_t times) {
  std::array<char, 1> byte{};
  for (std::size_t time = 0; time < times; ++time) {
    tcp_stream peer = co_await tcp_stream::connect(to);
    expect_equal(co_await peer.read_some(byte), 1);
    peer.abort();
  }
}

task<> greet(tcp_stream peer) {
  std::array<char, 1> byte{};
  co_await peer.write_all(byte);
  static_cast<void>(co_await gyre::as_result(peer.read_some(byte)));
}

task<> keep_accepting(tcp_listener& listener, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) gyre::spawn(greet(co_await listener.accept()));
}

task<> ask(gyre::endpoint server, std::size_t size, std::size_t times) {
  auto socket = udp_socket::bind(any_port);
  socket.connect(server);
  std::vector<char> message(size);
  for (std::size_t time = 0; time < times; ++time) {
    co_await socket.send(message);
    expect_equal((co_await socket.receive(message)).size, size);
  }
}

task<> answer(udp_socket socket, std::size_t size, std::size_t times) {
  std::vector<char> message(size);
  for (std::size_t time = 0; time < times; ++time) {
    const gyre::datagram got = co_await socket.receive(message);
    co_await socket.send_to(message, got.sender);
  }
}

task<> pass_bursts(std::size_t size, std::size_t bursts) {
  auto sender = udp_socket::bind(any_port);
  auto receiver = udp_socket::bind(any_port);
  sender.connect(receiver.local_endpoint());
  const std::vector<char> message(size);
  const std::vector<gyre::outgoing_datagram> burst(burst_length, {message});
  std::vector<std::vector<char>> buffers(burst_length, message);
  std::vector<gyre::incoming_datagram> places(buffers.begin(), buffers.end());
  for (std::size_t time = 0; time < bursts; ++time) {
    for (std::span rest(burst); !rest.empty();) rest = rest.subspan(co_await sender.send_many(rest));
    for (std::span rest(places); !rest.empty();) rest = rest.subspan(co_await receiver.receive_many(rest));
    for (const auto& got : places) expect_equal(got.full_size, size);
  }
}

task<> read_blocks(gyre::file& source, std::size_t block_size, std::size_t first, std::size_t times) {
  std::vector<std::uint64_t> block(block_size / sizeof(std::uint64_t));
  for (std::size_t index = first; index < first + times; ++index) {
    const std::uint64_t offset = sample_file::scattered(index, block_size);
    expect_equal(co_await source.read_at(offset, std::as_writable_bytes(std::span(block))), block_size);
    expect_equal(block.front(), offset);
  }
}

task<> write_blocks(gyre::file& sink, std::size_t block_size, std::size_t first, std::size_t times) {
  const std::string block(block_size, 'x');
  for (std::size_t index = first; index < first + times; ++index) {
    co_await sink.write_at(sample_file::scattered(index, block_size), block);
  }
}

double transfer_blocks(decltype(read_blocks) transfer, std::size_t count, std::size_t block_size) {
  const std::size_t each = count / file_tasks + 1;
  const sample_file sample;
  gyre::file opened = gyre::run(gyre::file::open(sample.path(), gyre::file_mode::update));
  tasks all;
  while (all.size() < file_tasks) all.push_back(transfer(opened, block_size, all.size() * each, each));
  return gyre::run(time_all(std::move(all), each * file_tasks));
}

}  // namespace

double tcp_bulk(std::size_t count, std::size_t write_size, std::size_t connections) {
  const std::size_t each = count / connections + 1;
  std::vector<tcp_listener> listeners(connections);
  tasks all;
  for (tcp_listener& listener : listeners) {
    listener = tcp_listener::bind(any_port);
    all.push_back(receive_all(listener, each * write_size));
    all.push_back(send_repeatedly(listener.local_endpoint(), std::string(write_size, 'x'), each));
  }
  return gyre::run(time_all(std::move(all), each * connections));
}

double unix_bulk(std::size_t count, std::size_t write_size, std::size_t connections) {
  const std::size_t each = count / connections + 1;
  tasks all;
  for (std::size_t connection = 0; connection < connections; ++connection) {
    auto [near, far] = gyre::unix_stream::pair();
    all.push_back(read_all(std::move(far), each * write_size));
    all.push_back(write_repeatedly(std::move(near), std::string(write_size, 'x'), each));
  }
  return gyre::run(time_all(std::move(all), each * connections));
}

double unix_echo(std::size_t count, std::size_t pairs) {
  const std::size_t each = count / pairs + 1;
  std::vector<gyre::unix_stream> ends(2 * pairs);
  tasks all;
  for (std::size_t index = 0; index < ends.size(); ++index) {
    if (index % 2 == 0) std::tie(ends[index], ends[index + 1]) = gyre::unix_stream::pair();
    all.push_back(pass_back(ends[index], ends[index], index % 2 == 0, each));
  }
  return gyre::run(time_all(std::move(all), each * pairs));
}

double pipe_bulk(std::size_t count, std::size_t write_size) {
  auto [reader, writer] = gyre::make_pipe();
  tasks all;
  all.push_back(read_all(std::move(reader), count * write_size));
  all.push_back(write_repeatedly(std::move(writer), std::string(write_size, 'x'), count));
  return gyre::run(time_all(std::move(all), count));
}

double pipe_echo(std::size_t count, std::size_t pairs) {
  const std::size_t each = count / pairs + 1;
  std::vector<gyre::pipe_ends> pipes(2 * pairs);
  std::ranges::generate(pipes, gyre::make_pipe);
  tasks all;
  for (std::size_t index = 0; index < pipes.size(); ++index) {
    all.push_back(pass_back(pipes[index].reader, pipes[index ^ 1].writer, index % 2 == 0, each));
  }
  return gyre::run(time_all(std::move(all), each * pairs));
}

double tcp_connect(std::size_t count, std::size_t at_once) {
  const std::size_t each = count / at_once + 1;
  auto listener = tcp_listener::bind(any_port);
  tasks all;
  all.push_back(keep_accepting(listener, each * at_once));
  while (all.size() <= at_once) all.push_back(keep_connecting(listener.local_endpoint(), each));
  return gyre::run(time_all(std::move(all), each * at_once));
}

double udp_echo(std::size_t count, std::size_t size) {
  const std::size_t each = count / udp_pairs + 1;
  tasks all;
  for (std::size_t pair = 0; pair < udp_pairs; ++pair) {
    auto server = udp_socket::bind(any_port);
    all.push_back(ask(server.local_endpoint(), size, each));
    all.push_back(answer(std::move(server), size, each));
  }
  return gyre::run(time_all(std::move(all), each * udp_pairs));
}

double udp_burst(std::size_t count, std::size_t size) {
  const std::size_t bursts = count / burst_length + 1;
  tasks all;
  all.push_back(pass_bursts(size, bursts));
  return gyre::run(time_all(std::move(all), bursts * burst_length));
}

double read_lines(std::size_t count, std::size_t length) {
  const std::string block = block_of_lines(length);
  const std::size_t blocks = count * length / block.size() + 1;
  auto listener = tcp_listener::bind(any_port);
  tasks all;
  all.push_back(receive_lines(listener, blocks * block.size()));
  all.push_back(send_repeatedly(listener.local_endpoint(), block, blocks));
  return gyre::run(time_all(std::move(all), blocks * block.size() / length));
}

double read_file(std::size_t count, std::size_t block_size) { return transfer_blocks(read_blocks, count, block_size); }
double write_file(std::size_t count, std::size_t block_size) {
  return transfer_blocks(write_blocks, count, block_size);
}

}  // namespace bench
