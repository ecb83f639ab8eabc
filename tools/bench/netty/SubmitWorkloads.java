import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjIntConsumer;

/** Workloads in which a plain thread, or a loop, hands work to a loop. */
final class SubmitWorkloads {
  private static final int BATCH_SIZE = 1000;

  static double execute(Loops loops, int count) throws Exception {
    Tally tally = new Tally(count);
    Stopwatch watch = new Stopwatch();
    for (int i = 0; i < count; ++i) loops.home.execute(tally.adding(i));
    checkSum(tally.awaitSum(), count);
    return watch.nanosecondsPer(count);
  }

  static double schedule(Loops loops, int count) throws Exception {
    Tally tally = new Tally(count);
    Stopwatch watch = new Stopwatch();
    for (int i = 0; i < count; ++i) loops.home.schedule(tally.adding(i), i % 1000, TimeUnit.MICROSECONDS);
    checkSum(tally.awaitSum(), count);
    return watch.nanosecondsPer(count);
  }

  static double executeLocal(Loops loops, int count) throws Exception {
    return flood(loops.home, count, (tally, i) -> loops.home.execute(tally.adding(i)));
  }

  static double executeRemote(Loops loops, int count) throws Exception {
    return flood(loops.away, count, (tally, i) -> loops.home.execute(tally.adding(i)));
  }

  static double scheduleLocal(Loops loops, int count) throws Exception {
    return flood(
        loops.home, count, (tally, i) -> loops.home.schedule(tally.adding(i), i % 1000, TimeUnit.MICROSECONDS));
  }

  static double scheduleRemote(Loops loops, int count) throws Exception {
    return flood(
        loops.away, count, (tally, i) -> loops.home.schedule(tally.adding(i), i % 1000, TimeUnit.MICROSECONDS));
  }

  /** Posts from a loop, which yields after each batch. */
  private static double flood(EventLoop caller, int count, ObjIntConsumer<Tally> post) throws Exception {
    Tally tally = new Tally(count);
    Stopwatch watch = new Stopwatch();
    caller.execute(new Runnable() {
      private int first;

      @Override
      public void run() {
        int end = Math.min(first + BATCH_SIZE, count);
        for (int i = first; i < end; ++i) post.accept(tally, i);
        first = end;
        if (end < count) caller.execute(this);
      }
    });
    checkSum(tally.awaitSum(), count);
    return watch.nanosecondsPer(count);
  }

  static double submit(Loops loops, int count) throws Exception { return submitInBatches(loops, BATCH_SIZE, count); }

  static double submitWait(Loops loops, int count) throws Exception { return submitInBatches(loops, 1, count); }

  private static double submitInBatches(Loops loops, int batchSize, int count) throws Exception {
    List<Future<Integer>> batch = new ArrayList<>(batchSize);
    long sum = 0;
    Stopwatch watch = new Stopwatch();
    for (int next = 0; next < count; batch.clear()) {
      while (next < count && batch.size() < batchSize) {
        int value = next++;
        batch.add(loops.home.submit(() -> value));
      }
      for (Future<Integer> result : batch) sum += result.get();
    }
    checkSum(sum, count);
    return watch.nanosecondsPer(count);
  }

  /** Throws unless {@code sum} is that of the numbers below {@code count}, so that lost work cannot pass for speed. */
  private static void checkSum(long sum, long count) {
    if (sum != count * (count - 1) / 2) throw new IllegalStateException("the results do not add up");
  }

  /** Adds up a known number of values on one loop. */
  private static final class Tally {
    private final CountDownLatch complete = new CountDownLatch(1);
    private int missing;
    private long sum;

    Tally(int count) { missing = count; }

    Runnable adding(int value) {
      return () -> {
        sum += value;
        if (--missing == 0) complete.countDown();
      };
    }

    long awaitSum() throws InterruptedException {
      complete.await();
      return sum;
    }
  }
}
