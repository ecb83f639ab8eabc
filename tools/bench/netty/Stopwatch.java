/** Measures the time since its construction. */
final class Stopwatch {
  private final long start = System.nanoTime();

  double nanosecondsPer(long operations) { return (double) (System.nanoTime() - start) / operations; }
}
