// The watchdog, dumps, metrics and traces.

#include "support/child_process.hpp"
#include "support/echo.hpp"
#include "support/support.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <source_location>

using namespace testing;

namespace {

constexpr std::string_view awkward_name = "a\"b\\c\nd\te\xff";

std::string here(std::source_location site = std::source_location::current()) {
  return "diagnostics.cpp:" + std::to_string(site.line());
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Gives back `awaitable`, and notes the line that it is awaited on.
template <class A>
A&& noted(A&& awaitable, std::vector<std::string>& lines, std::source_location site = std::source_location::current()) {
  lines.push_back(here(site));
  return std::forward<A>(awaitable);
}

gyre::task<> innermost(gyre::channel<int> never, std::vector<std::string>& lines) {
  co_await noted(never.receive(), lines);
}
gyre::task<> middle(gyre::channel<int> never, std::vector<std::string>& lines) {
  co_await noted(innermost(never, lines), lines);
}
gyre::task<> outermost(gyre::channel<int> never, std::vector<std::string>& lines) {
  co_await noted(middle(never, lines), lines);
}

gyre::task<> doze(std::chrono::seconds time) { co_await gyre::sleep_for(time); }

gyre::task<> wander(gyre::loop_group& loops, int switches) {
  for (int each = 0; each < switches; ++each) co_await gyre::switch_to(loops[static_cast<std::size_t>(each + 1) % 2]);
}

/// Runs `command` with `text` as its standard input.
child_process::ending feed(const std::string& text, const std::string& command) {
  const auto path = std::filesystem::temp_directory_path() / ("gyre-diagnostics-" + std::to_string(getpid()));
  std::ofstream(path) << text;
  auto ending = child_process({"sh", "-c", command + " < \"$0\"", path}).finish();
  std::filesystem::remove(path);
  return ending;
}

}  // namespace

TEST_CASE("a stall is reported while it lasts, with the loop, the task, its place and the cure") {
  const captured_log log;
  gyre::event_loop loop({.name = "stuck\n", .stall_threshold = 20ms, .stall_backtrace = true});
  const auto hold = [&]() -> gyre::task<bool> {
    gyre::set_task_name("culprit (a)");
    co_await gyre::yield();
    co_return eventually([&] { return log.has("has been held"); });
  };
  auto [reported, place] = std::pair(loop.spawn(hold), here());
  CHECK(reported.get());
  INFO(log.text());
  CHECK(log.has(R"(loop "stuck\n" has been held for )"));
  CHECK(log.has("task \"culprit (a)\", spawned at "));
  CHECK(log.has(place));
  CHECK(log.has("offload"));
  CHECK(log.has("gyre-tests 0x"));
  CHECK(loop.stats().stalls == 1);
}

TEST_CASE("reports are rate-limited, but every stall is counted") {
  const captured_log log;
  gyre::event_loop loop({.stall_threshold = 4ms});
  for (std::uint64_t stall = 1; stall <= 10; ++stall) {
    CHECK(loop.submit([&] { return eventually([&] { return loop.stats().stalls >= stall; }); }).get());
  }
  CHECK(log.count("has been held") == 3);
  CHECK(log.has("the callable submitted at "));
}

TEST_CASE("a loop that is busy with short tasks, or is a blocking queue, raises no alarm") {
  const captured_log log;
  gyre::event_loop busy({.stall_threshold = 200ms});
  gyre::event_loop blocking({.driver = gyre::driver::blocking_queue, .stall_threshold = 10ms});
  blocking.execute([] { std::this_thread::sleep_for(400ms); });
  for (int task = 0; task < 400; ++task) busy.execute([] { std::this_thread::sleep_for(1ms); });
  settle(busy);
  settle(blocking);
  CHECK(log.text().empty());
}

TEST_CASE("a process that is stopped and continued in the middle of a task raises no alarm") {
  const captured_log log;
  gyre::event_loop loop({.stall_threshold = 400ms});
  loop_blocker blocker(loop);
  std::this_thread::sleep_for(60ms);
  child_process({"sh", "-c", "kill -STOP $PPID; sleep 1; kill -CONT $PPID"}).finish();
  std::this_thread::sleep_for(60ms);
  blocker.release();
  CHECK(log.text().empty());
}

TEST_CASE("a dump shows each await of a task that is stuck three deep") {
  std::vector<std::string> lines;
  gyre::event_loop loop({.name = "deep"});
  const auto [stuck, place] = std::pair(loop.spawn(outermost(gyre::channel<int>(1), lines)), here());
  settle(loop);
  const std::string dump = gyre::dump_tasks();
  INFO(dump);
  CHECK(contains(dump, "task \"outermost\" on loop \"deep\", spawned at "));
  CHECK(contains(dump, place));
  CHECK(contains(dump, "waiting for a value from a channel"));
  REQUIRE(lines.size() == 3);
  CHECK(contains(dump, lines[0] + " in outermost"));
  CHECK(contains(dump, lines[1] + " in middle"));
  CHECK(contains(dump, lines[2] + " in innermost"));
  CHECK(loop.submit(gyre::dump_tasks).get() == dump);
}

TEST_CASE("a dump shows children under their parent, and what each waits for") {
  gyre::mutex lock;
  const auto held = lock.try_lock();
  auto ends = gyre::run(tcp_pair());
  gyre::loop_group loops(2);
  loops[0].spawn(gyre::with_scope([&](gyre::scope& children) {
    children.spawn_on(loops[1], doze(3600s));
    children.spawn(read_up_to(ends.first, 1));
    children.spawn(gyre::with_timeout(1h, lock.lock()));
  }));
  std::string dump;
  CHECK(eventually([&] { return occurrences(dump = gyre::dump_tasks(), "waiting for") == 4; }));
  INFO(dump);
  CHECK(contains(dump, "\n  task \"doze\" on loop \"gyre-1\""));
  CHECK(contains(dump, "a timer, due in 3"));
  CHECK(contains(dump, "read from " + ends.first.remote_endpoint().to_string()));
  CHECK(contains(dump, "a mutex, timing out in 3"));
}

TEST_CASE("a dump folds 100,000 like tasks into one entry") {
  gyre::event_loop loop;
  for (int each = 0; each < 100'000; ++each) loop.spawn(doze(std::chrono::seconds(3600 + each)));
  settle(loop);
  const auto start = gyre::loop_clock::now();
  const std::string dump = gyre::dump_tasks();
  MESSAGE("the dump took ", (gyre::loop_clock::now() - start) / 1ms, " ms");
  CHECK(contains(dump, "100000 x task \"doze\""));
  CHECK(dump.size() < 1000);
}

TEST_CASE("a dump still answers when a loop is stuck") {
  gyre::event_loop stuck({.name = "stuck", .stall_threshold = 0s});
  gyre::event_loop healthy;
  healthy.spawn(doze(3600s));
  settle(healthy);
  const loop_blocker blocker(stuck);
  const std::string dump = gyre::dump_tasks();
  CHECK(contains(dump, "loop \"stuck\" does not answer: it is held by the callable submitted at "));
  CHECK(contains(dump, "task \"doze\""));
}

TEST_CASE("dumps, metrics and traces can be taken all through a stress run") {
  gyre::loop_group loops(2, {.stall_threshold = 1ms});
  const captured_log ignored;
  const auto churn = [&]() -> gyre::task<> {
    for (int round = 0;; ++round) {
      gyre::set_task_name("churn " + std::to_string(round));
      co_await gyre::when_any(wander(loops, 3), loops.spawn(doze(1s)), gyre::sleep_for(50us));
    }
  };
  for (int each = 0; each < 20; ++each) loops.spawn(churn);
  for (int round = 0; round < 100; ++round) {
    gyre::event_loop passing;
    passing.execute([] {});
    gyre::start_trace(100);
    REQUIRE(contains(gyre::dump_tasks(), " loops\n"));
    REQUIRE(contains(gyre::prometheus_text(), "gyre-1"));
    REQUIRE(occurrences(gyre::stop_trace(), R"("ph":"X")") <= 100);
  }
  loops.shutdown().get();
}

TEST_CASE("stats count what the loop holds and where its time goes") {
  auto ends = gyre::run(tcp_pair());
  gyre::event_loop loop;
  loop.spawn(doze(3600s));
  loop.spawn(read_up_to(ends.first, 1));
  loop.spawn(gyre::sleep_for(20ms)).get();
  const loop_blocker blocker(loop);
  for (int each = 0; each < 5; ++each) loop.execute([] {});
  std::this_thread::sleep_for(10ms);

  const gyre::loop_stats stats = loop.stats();
  CHECK(stats.tasks_run == 5);
  CHECK(stats.tasks_live == 2);
  CHECK(stats.tasks_pending == 5);
  CHECK(stats.timers == 1);
  CHECK(stats.operations_in_flight == 1);
  CHECK(stats.time_busy >= 10ms);
  CHECK(stats.time_idle + stats.time_spinning + stats.time_busy >= 30ms);
}

TEST_CASE("metrics keep names as text, tell namesakes apart, and satisfy promtool") {
  gyre::event_loop awkward({.name = std::string(awkward_name)});
  gyre::event_loop first;
  gyre::event_loop second;
  for (gyre::event_loop* loop : {&awkward, &first, &second}) settle(*loop);
  const std::string text = gyre::prometheus_text();
  CHECK(contains(text, "gyre_tasks_run_total{loop=\"a\\\"b\\\\c\\nd\te\xef\xbf\xbd\"} 1\n"));
  CHECK(contains(text, "gyre_tasks_run_total{loop=\"gyre\"} 1\n"));
  CHECK(contains(text, "gyre_tasks_run_total{loop=\"gyre\",namesake=\"1\"} 1\n"));
  if (!have_program("promtool")) return;
  const auto verdict = feed(text, "promtool check metrics");
  INFO(verdict.output);
  CHECK(verdict.status == 0);
}

TEST_CASE("a trace is JSON with a track for each loop, a slice for each resumption and an arrow for each move") {
  CHECK_THROWS_AS(std::ignore = gyre::stop_trace(), std::logic_error);
  gyre::loop_group loops(2, {.name = std::string(awkward_name)});
  gyre::start_trace();
  loops[0].spawn(wander(loops, 10)).get();
  loops.shutdown().get();
  CHECK_THROWS_AS(gyre::save_trace("/no/such/folder/trace.json"), std::system_error);
  CHECK_THROWS_AS(gyre::save_trace(std::string("/dev/null") + '\0' + ".json"), std::invalid_argument);
  const std::string json = gyre::stop_trace();

  CHECK(occurrences(json, R"("name":"wander")") == 11);
  CHECK(occurrences(json, R"("ph":"s")") == 11);
  CHECK(occurrences(json, R"("ph":"f")") == 11);
  if (!have_program("python3")) return;
  const auto tracks = feed(json, R"(python3 -c 'import json, sys
print(sorted(ascii(e["args"]["name"]) for e in json.load(sys.stdin.buffer)["traceEvents"] if e["ph"] == "M")[:2])')");
  INFO(tracks.output);
  CHECK(tracks.status == 0);
  CHECK(occurrences(tracks.output, "ufffd-") == 2);
}
