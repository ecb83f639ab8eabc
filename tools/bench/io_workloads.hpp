// The sizes of the I/O workloads, which harness/rows.py describes, and their data. Both ends run on one loop.

#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "contestant.hpp"
#include "posix.hpp"

namespace bench {

// Each contestant defines these.
double tcp_bulk(std::size_t count, std::size_t write_size, std::size_t connections);
double unix_bulk(std::size_t count, std::size_t write_size, std::size_t connections);
double unix_echo(std::size_t count, std::size_t pairs);
double pipe_bulk(std::size_t count, std::size_t write_size);
double pipe_echo(std::size_t count, std::size_t pairs);
double tcp_connect(std::size_t count, std::size_t at_once);
double udp_echo(std::size_t count, std::size_t size);
double udp_burst(std::size_t count, std::size_t size);
double read_lines(std::size_t count, std::size_t length);
double read_file(std::size_t count, std::size_t block_size);
double write_file(std::size_t count, std::size_t block_size);

inline constexpr std::size_t receive_size = std::size_t{256} << 10;
inline constexpr std::size_t udp_pairs = 32;
inline constexpr std::size_t burst_length = 32;
inline constexpr std::size_t file_tasks = 32;
inline constexpr std::size_t message_size = 64;

/// `others`, and the I/O workloads after them.
inline std::vector<workload> with_io_workloads(std::span<const workload> others) {
  std::vector<workload> all{
      {"tcp-bulk-1k", [](std::size_t count) { return tcp_bulk(count, 1024, 32); }},
      {"tcp-bulk-256k", [](std::size_t count) { return tcp_bulk(count, 256 << 10, 1); }},
      {"tcp-connect-1", [](std::size_t count) { return tcp_connect(count, 1); }},
      {"tcp-connect-64", [](std::size_t count) { return tcp_connect(count, 64); }},
      {"unix-bulk-1k", [](std::size_t count) { return unix_bulk(count, 1024, 32); }},
      {"unix-bulk-256k", [](std::size_t count) { return unix_bulk(count, 256 << 10, 1); }},
      {"unix-echo", [](std::size_t count) { return unix_echo(count, 32); }},
      {"pipe-bulk-1k", [](std::size_t count) { return pipe_bulk(count, 1024); }},
      {"pipe-bulk-64k", [](std::size_t count) { return pipe_bulk(count, 64 << 10); }},
      {"pipe-echo", [](std::size_t count) { return pipe_echo(count, 32); }},
      {"udp-64", [](std::size_t count) { return udp_echo(count, 64); }},
      {"udp-8k", [](std::size_t count) { return udp_echo(count, 8192); }},
      {"udp-burst-64", [](std::size_t count) { return udp_burst(count, 64); }},
      {"udp-burst-1200", [](std::size_t count) { return udp_burst(count, 1200); }},
      {"lines-32", [](std::size_t count) { return read_lines(count, 32); }},
      {"lines-4k", [](std::size_t count) { return read_lines(count, 4096); }},
      {"file-read-4k", [](std::size_t count) { return read_file(count, 4096); }},
      {"file-read-128k", [](std::size_t count) { return read_file(count, 128 << 10); }},
      {"file-write-4k", [](std::size_t count) { return write_file(count, 4096); }},
      {"file-write-128k", [](std::size_t count) { return write_file(count, 128 << 10); }},
  };
  all.insert(all.begin(), others.begin(), others.end());
  return all;
}

/// So that lost work cannot pass for speed.
inline void expect_equal(std::uint64_t found, std::uint64_t expected) {
  if (found != expected) throw std::runtime_error("got " + std::to_string(found) + ", not " + std::to_string(expected));
}

/// 64 KiB of lines, each of `length` bytes with its LF.
inline std::string block_of_lines(std::size_t length) {
  std::string block(std::size_t{64} << 10, 'x');
  for (std::size_t end = length; end <= block.size(); end += length) block[end - 1] = '\n';
  return block;
}

/// A temporary file of 64 MiB that is in the page cache. Each word of it holds its own offset.
class sample_file {
 public:
  sample_file() : path_(std::filesystem::temp_directory_path() / "gyre-bench-XXXXXX") {
    const descriptor made(checked(mkstemp(path_.data()), "mkstemp"));
    std::vector<std::uint64_t> words(size / sizeof(std::uint64_t));
    for (std::size_t index = 0; index < words.size(); ++index) words[index] = index * sizeof(std::uint64_t);
    std::ofstream(path_, std::ios::binary).write(reinterpret_cast<const char*>(words.data()), size);
  }
  sample_file(sample_file&&) = delete;
  ~sample_file() { unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// The offset of the block that transfer number `index` is for.
  static std::uint64_t scattered(std::uint64_t index, std::size_t block_size) {
    return (index * 0x9e3779b97f4a7c15 >> 32) % (size / block_size) * block_size;
  }

 private:
  static constexpr std::size_t size = std::size_t{64} << 20;

  std::string path_;
};

}  // namespace bench
