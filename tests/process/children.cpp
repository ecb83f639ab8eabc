#include "io/io_support.hpp"

#include <csignal>

namespace {

using gyre::process;
using gyre::stdio;
using gyre::task;
using testing::contains;
using testing::failure_of;
using testing::noise;
using testing::on_each_driver;

process shell(const char* script, gyre::process_options options = {}) {
  options.input = options.output = stdio::pipe;
  if (options.errors == stdio::inherit) options.errors = stdio::pipe;
  return process::start({"sh", "-c", script}, options);
}

/// True of a zombie too.
bool exists(int process_id) { return kill(process_id, 0) == 0; }

TEST_CASE("communicate feeds a child and reads both of its streams, beyond what pipes hold") {
  on_each_driver([]() -> task<> {
    const std::string text = noise(1'000'000);
    auto child = shell("head -c 200000 /dev/zero >&2; cat; exit 3");
    const auto ended = co_await child.communicate(text);
    CHECK((ended.output == text));
    CHECK(ended.errors.size() == 200'000);
    CHECK(ended.status.code == 3);
    CHECK_EQ(co_await child.wait(), ended.status);

    child = shell("exit 0");
    CHECK((co_await child.communicate(text)).status.success());
    child = shell("exec cat /dev/zero");
    CHECK_EQ(co_await failure_of(child.communicate({}, 100'000)), gyre::stream_errc::too_long);
    CHECK(!exists(child.id()));
  });
}

TEST_CASE("a child gets its directory and environment, and a bad start says why") {
  on_each_driver([]() -> task<> {
    auto child =
        shell("pwd; echo \"$A\" >&2", {.errors = stdio::output, .directory = "/", .environment = {"A=1", "A=b c"}});
    CHECK_EQ((co_await child.communicate()).output, "/\nb c\n");
    CHECK_THROWS_AS(std::ignore = child.errors(), std::logic_error);
    child = process::start({"env"}, {.output = stdio::pipe, .environment = {"A=1"}, .inherit_environment = false});
    CHECK_EQ((co_await child.communicate()).output, "A=1\n");
    child = process::start({"cat"}, {.input = stdio::null});
    CHECK((co_await child.wait()).success());

    const std::size_t descriptors = testing::open_descriptors();
    CHECK(contains(
        testing::message_of<std::system_error>([] { return process::start({"ls -l"}, {.input = stdio::pipe}); }),
        "start \"ls -l\": No such file"));
    CHECK_THROWS_AS(shell("true", {.environment = {"A"}}), std::invalid_argument);
    CHECK_THROWS_AS(std::ignore = process::start({}), std::invalid_argument);
    CHECK(testing::open_descriptors() == descriptors);
  });
}

TEST_CASE("a child outlives a cancelled wait, and is neither running nor a zombie once given up") {
  on_each_driver([]() -> task<> {
    auto child = shell("exec cat");
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, child.wait())), std::errc::timed_out);
    child.send_signal();
    CHECK_EQ((co_await child.wait()).signal, SIGTERM);
    child.send_signal();

    child = shell("exec sleep 600");
    CHECK_EQ(co_await failure_of(gyre::with_timeout(1ms, child.communicate())), std::errc::timed_out);
    CHECK(!exists(child.id()));

    const int dropped = shell("exec sleep 600").id();
    CHECK(testing::eventually([dropped] { return !exists(dropped); }));

    // The grandchild holds the pipe, which therefore ends only if the signal reaches it too.
    child = shell("sleep 600 & echo; wait", {.own_group = true});
    gyre::buffered_reader output(child.output());
    co_await output.read_line();
    child.send_signal(SIGKILL);
    CHECK((co_await output.read_to_end()).empty());
  });
}

}  // namespace
