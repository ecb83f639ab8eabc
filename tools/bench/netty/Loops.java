import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutorGroup;

/** The executors that workloads run on. Each starts its thread when first used. */
final class Loops {
  final EventLoop home = new NioEventLoopGroup(1).next();
  final EventLoop away = new NioEventLoopGroup(1).next();
  final EventExecutorGroup blockingPool = new DefaultEventExecutorGroup(1);
}
