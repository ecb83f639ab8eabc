#pragma once

#include <gyre/flow/timeout.hpp>
#include <gyre/flow/when.hpp>
#include <gyre/stream/buffered_reader.hpp>
#include <gyre/stream/stream.hpp>
#include <gyre/task/task.hpp>

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace gyre {

/// For `copy` and `copy_both_ways`.
struct copy_options {
  /// The buffer starts at 4 KiB, and doubles up to this while reads keep filling it. A `buffered_reader` has its own.
  std::size_t buffer_size = std::size_t{256} << 10;

  /// Touched whenever bytes move, for a `with_deadline` around the copy.
  idle_deadline* activity = nullptr;
};

/// Writes all that `from` gives to `to`, which is left open, and gives the count. A slow sink slows the reading, and
/// one that has a `flush` is flushed before each read.
///
/// Cancellation: safe. Like a failure, it leaves in `from` whatever has not been written.
template <class Source, writable_stream Sink>
task<std::uint64_t> copy(buffered_reader<Source>& from, Sink& to, copy_options options = {}) {
  for (std::uint64_t total = 0;;) {
    if (options.activity != nullptr) options.activity->touch();
    if (from.buffered().empty()) {
      if constexpr (detail::holds_bytes_back<Sink>) co_await to.flush();
      const std::size_t count = co_await from.fill();
      if (count == 0) co_return total;
    } else {
      const std::size_t count = co_await to.write_some(from.buffered());
      from.consume(count);
      total += count;
    }
  }
}

/// The same from any other source, through a buffer of its own.
///
/// Cancellation: that buffer goes with what it holds. To go on afterwards, copy from a `buffered_reader`.
template <readable_stream Source, writable_stream Sink>
task<std::uint64_t> copy(Source& from, Sink& to, copy_options options = {}) {
  buffered_reader<Source> reader(from, {.buffer_size = options.buffer_size});
  co_return co_await gyre::copy(reader, to, options);
}

namespace detail {

template <class Source, class Sink>
task<std::uint64_t> copy_and_shut_down(Source& from, Sink& to, copy_options options) {
  const std::uint64_t total = co_await gyre::copy(from, to, options);
  co_await to.shutdown_write();
  co_return total;
}

}  // namespace detail

/// Joins two streams, as a proxy does, until both have ended. The end of each is passed on as a half-close, and a
/// failure of either stops both. Gives the counts that came from `first` and from `second`.
///
/// Cancellation: as for `copy`.
template <stream First, stream Second>
task<std::tuple<std::uint64_t, std::uint64_t>> copy_both_ways(First& first, Second& second, copy_options options = {}) {
  co_return co_await when_all(detail::copy_and_shut_down(first, second, options),
                              detail::copy_and_shut_down(second, first, options));
}

}  // namespace gyre
