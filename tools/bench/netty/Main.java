import java.util.Locale;
import java.util.Map;

/** Netty's contestant: {@code Main WORKLOAD COUNT} or {@code Main echo-server}. */
public final class Main {
  private static final int EXIT_FAILURE = 1;
  private static final int EXIT_USAGE = 2;
  private static final int EXIT_NO_SUCH_WORKLOAD = 3;
  private static final long WARM_UP_NANOSECONDS = 500_000_000;

  /** Performs about {@code count} operations and returns nanoseconds an operation. */
  private interface Workload {
    double run(Loops loops, int count) throws Exception;
  }

  // harness/rows.py describes the workloads.
  private static final Map<String, Workload> WORKLOADS = Map.ofEntries(Map.entry("hop", LoopWorkloads::hop),
      Map.entry("hop-many", LoopWorkloads::hopMany), Map.entry("yield", LoopWorkloads::yieldMany),
      Map.entry("timer-churn", LoopWorkloads::timerChurn), Map.entry("offload", LoopWorkloads::offload),
      Map.entry("execute", SubmitWorkloads::execute), Map.entry("schedule", SubmitWorkloads::schedule),
      Map.entry("submit", SubmitWorkloads::submit), Map.entry("submit-wait", SubmitWorkloads::submitWait),
      Map.entry("execute-local", SubmitWorkloads::executeLocal),
      Map.entry("execute-remote", SubmitWorkloads::executeRemote),
      Map.entry("schedule-local", SubmitWorkloads::scheduleLocal),
      Map.entry("schedule-remote", SubmitWorkloads::scheduleRemote));

  // Always exits explicitly, because the loops' threads would keep the JVM alive.
  public static void main(String[] arguments) {
    try {
      System.exit(run(arguments));
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(EXIT_FAILURE);
    }
  }

  private static int run(String[] arguments) throws Exception {
    if (arguments.length == 1 && arguments[0].equals("echo-server")) {
      EchoServer.serve();
      return 0;
    }
    if (arguments.length != 2 || !arguments[1].matches("[1-9][0-9]{0,8}")) {
      System.err.println("usage: Main WORKLOAD COUNT, with COUNT between 1 and 999999999, or Main echo-server");
      return EXIT_USAGE;
    }
    Workload workload = WORKLOADS.get(arguments[0]);
    if (workload == null) {
      System.err.println("Netty has no workload named " + arguments[0]);
      return EXIT_NO_SUCH_WORKLOAD;
    }
    System.out.printf(Locale.ROOT, "%.3f%n", measure(workload, Integer.parseInt(arguments[1])));
    return 0;
  }

  // Many short runs get whole methods compiled, their exits included. A full one then grows the queues.
  private static double measure(Workload workload, int count) throws Exception {
    Loops loops = new Loops();
    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOSECONDS;) {
      workload.run(loops, Math.max(count / 50, 1));
    }
    workload.run(loops, count);
    System.gc();
    return workload.run(loops, count);
  }
}
