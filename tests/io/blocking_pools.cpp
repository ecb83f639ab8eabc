// Offloads, files and name lookups each have threads of their own.

#include "io/call_detached.hpp"
#include "io/io_support.hpp"

namespace {

using gyre::task;
using gyre::detail::blocking_work;

/// Keeps every thread of one pool busy for as long as it lives.
class full_pool {
 public:
  explicit full_pool(blocking_work kind) {
    for (int count = 0; count < threads; ++count) {
      gyre::detail::call_detached(kind, [state = state_] {
        ++state->blocked;
        state->released.wait(false);
      });
    }
    REQUIRE(testing::eventually([this] { return state_->blocked == threads; }));
  }
  full_pool(full_pool&&) = delete;
  ~full_pool() {
    state_->released = true;
    state_->released.notify_all();
  }

 private:
  static constexpr int threads = 64;

  struct shared {
    std::atomic<int> blocked{0};
    std::atomic<bool> released{false};
  };
  std::shared_ptr<shared> state_ = std::make_shared<shared>();
};

task<> use_files() {
  const testing::scratch_directory folder;
  co_await gyre::write_file(folder / "page", "text");
  co_await gyre::replace_file(folder / "page", "other text");
  gyre::file page = co_await gyre::file::open_beneath(folder.path(), "page");
  CHECK_EQ(co_await testing::drain(page), "other text");
  const auto names = co_await gyre::list_directory(folder.path());
  CHECK(names.size() == 1);
}

task<> use_offload() {
  CHECK_EQ(co_await gyre::offload([] { return 7; }), 7);
}

task<> use_resolver() {
  const auto found = co_await gyre::resolve("localhost:80");
  CHECK(found.at(0).port() == 80);
}

}  // namespace

TEST_CASE("files and lookups go on while offloads fill their pool") {
  const full_pool busy(blocking_work::offloads);
  gyre::run(gyre::with_timeout(30s, gyre::when_all(use_files(), use_resolver())));
}

TEST_CASE("offloads and lookups go on while a slow disk fills the pool for files") {
  const full_pool busy(blocking_work::files);
  gyre::run(gyre::with_timeout(30s, gyre::when_all(use_offload(), use_resolver())));
}

TEST_CASE("a timeout does not wait for a lookup, and those that are stuck hold up nothing else") {
  const full_pool busy(blocking_work::lookups);
  CHECK(gyre::run(testing::failure_of(gyre::with_timeout(10ms, use_resolver()))) == std::errc::timed_out);
  gyre::run(gyre::with_timeout(30s, gyre::when_all(use_files(), use_offload())));
}
