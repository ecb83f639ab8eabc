// What Gyre asks of the heap. This is a program of its own, because it replaces operator new.

#include "support/echo.hpp"
#include "support/support.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <new>

using namespace testing;

namespace {

thread_local std::size_t allocations = 0;

/// Not inlined, because a coroutine may keep the address of a thread-local.
[[gnu::noinline]] std::size_t allocations_here() { return allocations; }

/// The allocations that this thread makes in 2000 steps, after as many to warm up.
template <class Step>
gyre::task<std::size_t> allocations_in_steady_state(Step step) {
  std::size_t before = 0;
  for (int round = 0; round < 4000; ++round) {
    if (round == 2000) before = allocations_here();
    co_await step();
  }
  co_return allocations_here() - before;
}

gyre::task<> visit(gyre::event_loop& there) { co_await gyre::switch_to(there); }

gyre::task<> doze() { co_await gyre::sleep_for(1h); }

std::size_t heap_in_use() { return mallinfo2().uordblks; }

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  *block = memalign(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

TEST_CASE("a steady state of switch, yield, sleep, timeout, read, write, spawn or channel allocates nothing") {
  gyre::event_loop other;
  in_task([&]() -> gyre::task<> {
    auto ends = co_await tcp_pair();
    std::array<char, 1> byte{};
    const gyre::channel<int> values(0);
    const auto write_and_read = [&]() -> gyre::task<> {
      co_await ends.first.write_all("x");
      co_await gyre::with_timeout(1h, ends.second.read_some(byte));
    };
    std::vector<std::size_t> counts;
    counts.reserve(16);
    counts.push_back(co_await allocations_in_steady_state([&] { return visit(other); }));
    counts.push_back(co_await allocations_in_steady_state([] { return gyre::yield(); }));
    counts.push_back(co_await allocations_in_steady_state([] { return gyre::sleep_for(1us); }));
    counts.push_back(co_await allocations_in_steady_state([&] { return gyre::with_timeout(1h, visit(other)); }));
    counts.push_back(co_await allocations_in_steady_state(write_and_read));
    counts.push_back(co_await allocations_in_steady_state([] { return gyre::spawn(gyre::yield()); }));
    counts.push_back(
        co_await allocations_in_steady_state([&] { return gyre::when_all(values.send(1), values.receive()); }));
    for (std::size_t index = 0; index < counts.size(); ++index) CHECK_MESSAGE(counts[index] == 0, "step ", index);
  });
}

TEST_CASE("a sleeping task takes at most 400 bytes") {
  in_task([]() -> gyre::task<> {
    constexpr std::size_t count = 200'000;
    const std::size_t before = heap_in_use();
    for (std::size_t each = 0; each < count; ++each) gyre::spawn(doze());
    co_await gyre::yield();
    CHECK(gyre::this_loop().stats().timers == count);
    const std::size_t bytes = (heap_in_use() - before) / count;
    MESSAGE(bytes, " bytes a task");
    CHECK(bytes <= 400);
  });
}

TEST_CASE("a scope's memory follows its live children, not all there ever were") {
  gyre::run(gyre::with_scope([](gyre::scope& children) -> gyre::task<> {
    const std::size_t before = heap_in_use();
    for (int each = 0; each < 1'000'000; ++each) {
      children.spawn(gyre::yield());
      co_await gyre::yield();
    }
    CHECK(heap_in_use() < before + 100'000);
  }));
}

TEST_CASE("blocks of every size stay apart, and go back to the heap in whatever order and on whatever thread") {
  struct held {
    unsigned char* bytes;
    std::size_t size;
  };
  using gyre::detail::pooled;
  dice chance(1);
  std::vector<held> blocks;
  blocks.reserve(100'000);
  const std::size_t before = heap_in_use();
  std::thread([&] {
    while (blocks.size() < blocks.capacity()) {
      const std::size_t size = 1 + chance.below(chance.one_in(100) ? 20'000 : 1100);
      blocks.push_back({static_cast<unsigned char*>(pooled::operator new(size)), size});
      std::fill_n(blocks.back().bytes, size, static_cast<unsigned char>(size));
      std::swap(blocks.back(), blocks[chance.below(blocks.size())]);
    }
  }).join();
  std::size_t damaged = 0;
  std::thread([&] {
    for (const auto [bytes, size] : blocks) {
      damaged += size - static_cast<std::size_t>(std::count(bytes, bytes + size, static_cast<unsigned char>(size)));
      pooled::operator delete(bytes, size);
    }
  }).join();
  gyre::detail::trim_pool();
  CHECK(damaged == 0);
  CHECK(heap_in_use() < before + 100'000);
}

TEST_CASE("a few blocks that outlive a burst keep their contents, and few of its pages") {
  using gyre::detail::pooled;
  constexpr std::size_t size = 200;
  constexpr std::size_t one_kept_in = 200;
  std::vector<char*> blocks(400'000);
  const std::size_t before = resident_bytes();
  for (char*& each : blocks) std::fill_n(each = static_cast<char*>(pooled::operator new(size)), size, 'x');
  const std::size_t peak = resident_bytes();
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (index % one_kept_in != 0) pooled::operator delete(blocks[index], size);
  }
  gyre::detail::trim_pool();
  CHECK(resident_bytes() < (before + peak) / 2);
  std::size_t intact = 0;
  for (std::size_t index = 0; index < blocks.size(); index += one_kept_in) {
    if (std::string_view(blocks[index], size) == std::string(size, 'x')) ++intact;
    pooled::operator delete(blocks[index], size);
  }
  CHECK(intact == blocks.size() / one_kept_in);
}

TEST_CASE("a burst's memory goes back without a watchdog, and while a loop stays busy") {
  gyre::event_loop loop({.stall_threshold = 0s});
  auto busy = loop.spawn([]() -> gyre::task<> {
    while (true) co_await gyre::yield();
  });
  const std::size_t before = resident_bytes();
  std::size_t peak = 0;
  const auto burst = [&]() -> gyre::task<> {
    gyre::task_group sleepers;
    for (int count = 0; count < 300'000; ++count) sleepers.spawn(forever());
    peak = resident_bytes();
    sleepers.cancel();
    co_await sleepers.join();
  };
  loop.spawn(burst).get();
  CHECK(peak > before + (std::size_t{64} << 20));
  CHECK(eventually([&] { return resident_bytes() < before + (std::size_t{8} << 20); }));
  CHECK(eventually([] { return threads_named("gyre-trim").empty(); }));
}
