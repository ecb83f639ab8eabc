import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.FutureListener;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Workloads that are driven from a loop. Netty has no coroutines, so a task is an object that resubmits itself. */
final class LoopWorkloads {
  private static final int HOPPING_TASKS = 1000;
  private static final int YIELDING_TASKS = 100;

  static double hop(Loops loops, int count) throws Exception { return alternate(loops.home, loops.away, 1, count); }

  static double hopMany(Loops loops, int count) throws Exception {
    return alternate(loops.home, loops.away, HOPPING_TASKS, count);
  }

  static double yieldMany(Loops loops, int count) throws Exception {
    return alternate(loops.home, loops.home, YIELDING_TASKS, count);
  }

  static double timerChurn(Loops loops, int count) throws Exception {
    Stopwatch watch = new Stopwatch();
    loops.home.submit(() -> armAndCancel(loops.home, count)).sync();
    return watch.nanosecondsPer(count);
  }

  static double offload(Loops loops, int count) throws Exception {
    Offloader offloader = new Offloader(loops, count);
    Stopwatch watch = new Stopwatch();
    loops.home.execute(offloader::offloadNext);
    offloader.ended.await();
    return watch.nanosecondsPer(count);
  }

  private static double alternate(EventLoop even, EventLoop odd, int tasks, int count) throws Exception {
    int steps = Math.max(count / tasks, 1);
    CountDownLatch ended = new CountDownLatch(tasks);
    Stopwatch watch = new Stopwatch();
    for (int i = 0; i < tasks; ++i) even.execute(new Alternator(even, odd, steps, ended));
    ended.await();
    return watch.nanosecondsPer((long) tasks * steps);
  }

  private static void armAndCancel(EventLoop loop, int count) {
    Future<?>[] timers = new Future<?>[count];
    Runnable nothing = () -> {};
    for (int i = 0; i < count; ++i) {
      timers[i] = loop.schedule(nothing, 10_000 + i * 7919L % 60_000, TimeUnit.MILLISECONDS);
    }
    for (Future<?> timer : timers) timer.cancel(false);
  }

  /** Runs on two loops in turn. If they are the same loop, each step is a yield. */
  private static final class Alternator implements Runnable {
    private final EventLoop even;
    private final EventLoop odd;
    private final int steps;
    private final CountDownLatch ended;
    private int taken;

    Alternator(EventLoop even, EventLoop odd, int steps, CountDownLatch ended) {
      this.even = even;
      this.odd = odd;
      this.steps = steps;
      this.ended = ended;
    }

    @Override
    public void run() {
      if (taken == steps) {
        ended.countDown();
      } else {
        (++taken % 2 == 0 ? even : odd).execute(this);
      }
    }
  }

  /** The promise belongs to the loop, which is why its listener runs there and not on the pool. */
  private static final class Offloader implements FutureListener<Integer> {
    final CountDownLatch ended = new CountDownLatch(1);
    private final Loops loops;
    private int remaining;

    Offloader(Loops loops, int count) {
      this.loops = loops;
      this.remaining = count;
    }

    void offloadNext() {
      Promise<Integer> result = loops.home.<Integer>newPromise().addListener(this);
      loops.blockingPool.execute(() -> result.setSuccess(1));
    }

    @Override
    public void operationComplete(Future<Integer> result) {
      remaining -= result.getNow();
      if (remaining == 0) {
        ended.countDown();
      } else {
        offloadNext();
      }
    }
  }
}
