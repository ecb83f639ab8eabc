// Code that must not compile. check_refusals.py turns the marked lines on, and expects an error for each that has the
// words in its mark. Those marked for g++ 12 are right, and other compilers take them.

#include <gyre/gyre.hpp>

#include <memory>
#include <vector>

struct job {
  std::string text;
};

// NOLINTBEGIN(misc-use-internal-linkage,misc-unused-parameters)
gyre::task<> mistakes(gyre::event_loop& loop, std::shared_ptr<int> owned, gyre::tcp_listener listener,
                      gyre::channel<job> jobs, gyre::tcp_stream peer) {
  using namespace std::chrono_literals;
  // [use spawn] loop.execute([]() -> gyre::task<> { co_return; });
  // [use spawn] loop.lazy_execute([] { return gyre::sleep_for(1s); });
  // [use spawn] co_await gyre::offload([]() -> gyre::task<> { co_return; });
  // [std::ref] loop.spawn([](int& number) { ++number; }, *owned);
  // [cannot be awaited] co_await 1s;
  // [inside a task] co_await gyre::with_timeout(1s, gyre::switch_to(loop));
  // [name the buffer] co_await peer.read_some(std::string(10, ' '));
  // [g++ 12] co_await jobs.send(job{"text"});
  // [g++ 12] co_await gyre::with_timeout(1s, gyre::channel<std::optional<job>>(1).emplace(job{"text"}));
  // [g++ 12] co_await gyre::offload([](const job&) {}, job{"text"});
  // [g++ 12] co_await loop.spawn([](const job&) { return 1U; }, job{"text"});
  // [g++ 12] co_await loop.spawn([owned] {});
  // [g++ 12] co_await loop.submit([owned] { return 1; });
  // [g++ 12] co_await gyre::spawn([owned](int) { return 'a'; }, 1);
  // [g++ 12] co_await loop.schedule(1s, [owned] { return 1.0; });
  // [g++ 12] co_await gyre::with_timeout(1s, loop.spawn([owned] { return 1L; }));
  // [g++ 12] co_await gyre::offload([owned] {});
  // [g++ 12] co_await gyre::with_scope([owned](gyre::scope&) {});
  // [g++ 12] co_await gyre::finally(gyre::yield(), [owned] {});
  // [g++ 12] co_await gyre::serve(std::move(listener), [owned](gyre::tcp_stream) -> gyre::task<> { co_return; });

  // These are right on every compiler.
  const auto named = [owned] { return *owned; };
  co_await loop.spawn(named);
  co_await gyre::offload(named);
  co_await gyre::offload([](const std::shared_ptr<int>& copy) { return *copy; }, owned);
  auto kept = loop.schedule(1s, [owned] {});
  co_await kept;
  co_await gyre::when_all(std::move(kept));
  std::vector<gyre::future<>> all;
  all.push_back(loop.submit([owned] {}));
  co_await jobs.emplace("text");
  auto sending = jobs.send(job{"text"});
  co_await sending;
  co_await peer.write_all(std::string("text"));
  listener.close();
}
// NOLINTEND(misc-use-internal-linkage,misc-unused-parameters)
