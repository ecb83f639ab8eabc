#include "../io_workloads.hpp"

#include <fcntl.h>

#include <array>
#include <deque>

#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <asio/local/connect_pair.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/random_access_file.hpp>
#include <asio/read_until.hpp>
#include <asio/redirect_error.hpp>
#include <asio/streambuf.hpp>
#include <asio/write.hpp>
#include <asio/write_at.hpp>

#include "loops.hpp"

namespace bench {
namespace {

using asio::ip::tcp;
using asio::ip::udp;
using tcp_socket = asio::basic_stream_socket<tcp, executor>;
using tcp_acceptor = asio::basic_socket_acceptor<tcp, executor>;
using udp_socket = asio::basic_datagram_socket<udp, executor>;
using unix_socket = asio::basic_stream_socket<asio::local::stream_protocol, executor>;
using pipe_end = asio::posix::basic_stream_descriptor<executor>;
using random_access_file = asio::basic_random_access_file<executor>;

/// A loop whose tasks are timed together.
class timed_loop {
 public:
  [[nodiscard]] executor get() { return context_.get_executor(); }
  void add(task<> work) { spawn(get(), std::move(work)); }

  [[nodiscard]] tcp_acceptor listener() { return {get(), tcp::endpoint(asio::ip::address_v4::loopback(), 0)}; }
  [[nodiscard]] udp_socket bound_socket() { return {get(), udp::endpoint(asio::ip::address_v4::loopback(), 0)}; }

  [[nodiscard]] std::pair<unix_socket, unix_socket> socket_pair() {
    std::pair<unix_socket, unix_socket> ends(get(), get());
    asio::local::connect_pair(ends.first, ends.second);
    return ends;
  }

  /// The reading end, and then the writing one.
  [[nodiscard]] std::pair<pipe_end, pipe_end> pipe() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "pipe2");
    return {pipe_end(get(), ends[0]), pipe_end(get(), ends[1])};
  }

  double run(std::size_t operations) {
    const stopwatch watch;
    context_.run();
    return watch.nanoseconds_per(operations);
  }

 private:
  asio::io_context context_{one_thread};
};

task<> write_repeatedly(auto sink, std::string block, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) co_await asio::async_write(sink, asio::buffer(block), use_task);
}

task<> read_all(auto source, std::size_t expected) {
  std::vector<char> buffer(receive_size);
  for (std::size_t total = 0; total < expected;)
    total += co_await source.async_read_some(asio::buffer(buffer), use_task);
}

task<> send_repeatedly(executor loop, tcp::endpoint to, std::string block, std::size_t times) {
  tcp_socket peer(loop);
  co_await peer.async_connect(to, use_task);
  peer.set_option(tcp::no_delay(true));
  co_await write_repeatedly(std::move(peer), std::move(block), times);
}

task<> receive_all(tcp_acceptor listener, std::size_t expected) {
  auto peer = co_await listener.async_accept(use_task);
  co_await read_all(std::move(peer), expected);
}

/// Both sides of a round trip do this, and one of them starts.
task<> pass_back(auto& source, auto& sink, bool starts, std::size_t times) {
  std::array<char, message_size> message{};
  for (std::size_t time = 0; time < times; ++time) {
    if (starts) co_await asio::async_write(sink, asio::buffer(message), use_task);
    expect_equal(co_await source.async_read_some(asio::buffer(message), use_task), message_size);
    if (!starts) co_await asio::async_write(sink, asio::buffer(message), use_task);
  }
}

task<> receive_lines(tcp_acceptor listener, std::size_t expected) {
  auto peer = co_await listener.async_accept(use_task);
  asio::streambuf buffer;
  buffer.prepare(std::size_t{64} << 10);  // Otherwise it reads 512 bytes at a time.
  for (std::size_t total = 0; total < expected;) {
    const std::size_t length = co_await asio::async_read_until(peer, buffer, '\n', use_task);
    buffer.consume(length);
    total += length;
  }
}

task<> keep_connecting(executor loop, tcp::endpoint to, std::size_t times) {
  std::array<char, 1> byte{};
  for (std::size_t time = 0; time < times; ++time) {
    tcp_socket peer(loop);
    co_await peer.async_connect(to, use_task);
    peer.set_option(tcp::no_delay(true));
    expect_equal(co_await peer.async_read_some(asio::buffer(byte), use_task), 1);
    peer.set_option(tcp_socket::linger(true, 0));
    peer.close();  // The destructor would turn the linger off.
  }
}

task<> greet(tcp_socket peer) {
  std::array<char, 1> byte{};
  co_await asio::async_write(peer, asio::buffer(byte), use_task);
  asio::error_code reset;
  co_await peer.async_read_some(asio::buffer(byte), asio::redirect_error(use_task, reset));
}

task<> keep_accepting(tcp_acceptor& listener, std::size_t times) {
  for (std::size_t time = 0; time < times; ++time) {
    auto peer = co_await listener.async_accept(use_task);
    spawn(listener.get_executor(), greet(std::move(peer)));
  }
}

task<> ask(udp_socket socket, udp::endpoint server, std::size_t size, std::size_t times) {
  socket.connect(server);
  std::vector<char> message(size);
  for (std::size_t time = 0; time < times; ++time) {
    co_await socket.async_send(asio::buffer(message), use_task);
    expect_equal(co_await socket.async_receive(asio::buffer(message), use_task), size);
  }
}

task<> answer(udp_socket socket, std::size_t size, std::size_t times) {
  std::vector<char> message(size);
  udp::endpoint sender;
  for (std::size_t time = 0; time < times; ++time) {
    co_await socket.async_receive_from(asio::buffer(message), sender, use_task);
    co_await socket.async_send_to(asio::buffer(message), sender, use_task);
  }
}

// Asio has no call for a batch.
task<> pass_bursts(udp_socket sender, udp_socket receiver, std::size_t size, std::size_t bursts) {
  sender.connect(receiver.local_endpoint());
  std::vector<char> message(size);
  for (std::size_t time = 0; time < bursts; ++time) {
    for (std::size_t sent = 0; sent < burst_length; ++sent) co_await sender.async_send(asio::buffer(message), use_task);
    for (std::size_t got = 0; got < burst_length; ++got) {
      expect_equal(co_await receiver.async_receive(asio::buffer(message), use_task), size);
    }
  }
}

task<> read_blocks(random_access_file source, std::size_t block_size, std::size_t first, std::size_t times) {
  std::vector<std::uint64_t> block(block_size / sizeof(std::uint64_t));
  for (std::size_t index = first; index < first + times; ++index) {
    const std::uint64_t offset = sample_file::scattered(index, block_size);
    expect_equal(co_await source.async_read_some_at(offset, asio::buffer(block), use_task), block_size);
    expect_equal(block.front(), offset);
  }
}

task<> write_blocks(random_access_file sink, std::size_t block_size, std::size_t first, std::size_t times) {
  const std::string block(block_size, 'x');
  for (std::size_t index = first; index < first + times; ++index) {
    co_await asio::async_write_at(sink, sample_file::scattered(index, block_size), asio::buffer(block), use_task);
  }
}

// Asio runs the transfers of one file object one after another, so each task opens its own.
double transfer_blocks(decltype(read_blocks) transfer, std::size_t count, std::size_t block_size) {
  const std::size_t each = count / file_tasks + 1;
  const sample_file sample;
  timed_loop loop;
  for (std::size_t index = 0; index < file_tasks; ++index) {
    random_access_file opened(loop.get(), sample.path(), random_access_file::read_write);
    loop.add(transfer(std::move(opened), block_size, index * each, each));
  }
  return loop.run(each * file_tasks);
}

}  // namespace

double tcp_bulk(std::size_t count, std::size_t write_size, std::size_t connections) {
  const std::size_t each = count / connections + 1;
  timed_loop loop;
  for (std::size_t connection = 0; connection < connections; ++connection) {
    tcp_acceptor listener = loop.listener();
    loop.add(send_repeatedly(loop.get(), listener.local_endpoint(), std::string(write_size, 'x'), each));
    loop.add(receive_all(std::move(listener), each * write_size));
  }
  return loop.run(each * connections);
}

double unix_bulk(std::size_t count, std::size_t write_size, std::size_t connections) {
  const std::size_t each = count / connections + 1;
  timed_loop loop;
  for (std::size_t connection = 0; connection < connections; ++connection) {
    auto [near, far] = loop.socket_pair();
    loop.add(read_all(std::move(far), each * write_size));
    loop.add(write_repeatedly(std::move(near), std::string(write_size, 'x'), each));
  }
  return loop.run(each * connections);
}

double unix_echo(std::size_t count, std::size_t pairs) {
  const std::size_t each = count / pairs + 1;
  timed_loop loop;
  std::deque<std::pair<unix_socket, unix_socket>> ends;
  while (ends.size() < pairs) {
    auto& [near, far] = ends.emplace_back(loop.socket_pair());
    loop.add(pass_back(near, near, true, each));
    loop.add(pass_back(far, far, false, each));
  }
  return loop.run(each * pairs);
}

double pipe_bulk(std::size_t count, std::size_t write_size) {
  timed_loop loop;
  auto [reader, writer] = loop.pipe();
  loop.add(read_all(std::move(reader), count * write_size));
  loop.add(write_repeatedly(std::move(writer), std::string(write_size, 'x'), count));
  return loop.run(count);
}

double pipe_echo(std::size_t count, std::size_t pairs) {
  const std::size_t each = count / pairs + 1;
  timed_loop loop;
  std::vector<std::pair<pipe_end, pipe_end>> pipes;
  while (pipes.size() < 2 * pairs) pipes.push_back(loop.pipe());
  for (std::size_t index = 0; index < pipes.size(); ++index) {
    loop.add(pass_back(pipes[index].first, pipes[index ^ 1].second, index % 2 == 0, each));
  }
  return loop.run(each * pairs);
}

double tcp_connect(std::size_t count, std::size_t at_once) {
  const std::size_t each = count / at_once + 1;
  timed_loop loop;
  tcp_acceptor listener = loop.listener();
  loop.add(keep_accepting(listener, each * at_once));
  for (std::size_t client = 0; client < at_once; ++client) {
    loop.add(keep_connecting(loop.get(), listener.local_endpoint(), each));
  }
  return loop.run(each * at_once);
}

double udp_echo(std::size_t count, std::size_t size) {
  const std::size_t each = count / udp_pairs + 1;
  timed_loop loop;
  for (std::size_t pair = 0; pair < udp_pairs; ++pair) {
    udp_socket server = loop.bound_socket();
    loop.add(ask(loop.bound_socket(), server.local_endpoint(), size, each));
    loop.add(answer(std::move(server), size, each));
  }
  return loop.run(each * udp_pairs);
}

double udp_burst(std::size_t count, std::size_t size) {
  const std::size_t bursts = count / burst_length + 1;
  timed_loop loop;
  loop.add(pass_bursts(loop.bound_socket(), loop.bound_socket(), size, bursts));
  return loop.run(bursts * burst_length);
}

double read_lines(std::size_t count, std::size_t length) {
  const std::string block = block_of_lines(length);
  const std::size_t blocks = count * length / block.size() + 1;
  timed_loop loop;
  tcp_acceptor listener = loop.listener();
  loop.add(send_repeatedly(loop.get(), listener.local_endpoint(), block, blocks));
  loop.add(receive_lines(std::move(listener), blocks * block.size()));
  return loop.run(blocks * block.size() / length);
}

double read_file(std::size_t count, std::size_t block_size) { return transfer_blocks(read_blocks, count, block_size); }
double write_file(std::size_t count, std::size_t block_size) {
  return transfer_blocks(write_blocks, count, block_size);
}

}  // namespace bench
