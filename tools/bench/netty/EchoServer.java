import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetSocketAddress;

/** A TCP echo server that accepts and serves on one loop. */
@ChannelHandler.Sharable
final class EchoServer extends ChannelInboundHandlerAdapter {
  private static final int BACKLOG = 4096;
  private static final AdaptiveRecvByteBufAllocator BUFFER_SIZES = new AdaptiveRecvByteBufAllocator(64, 128, 256 << 10);

  /** Serves on a loopback port that it prints, until SIGTERM ends the JVM. */
  static void serve() throws InterruptedException {
    ServerBootstrap bootstrap = new ServerBootstrap()
                                    .group(new NioEventLoopGroup(1))
                                    .channel(NioServerSocketChannel.class)
                                    .option(ChannelOption.SO_BACKLOG, BACKLOG)
                                    .childOption(ChannelOption.TCP_NODELAY, true)
                                    .childOption(ChannelOption.RCVBUF_ALLOCATOR, BUFFER_SIZES)
                                    .childHandler(new EchoServer());
    Channel listener = bootstrap.bind("127.0.0.1", 0).sync().channel();
    System.out.println("listening on 127.0.0.1:" + ((InetSocketAddress) listener.localAddress()).getPort());
    listener.closeFuture().sync();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    context.write(bytes, context.voidPromise());
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    context.close();
  }
}
