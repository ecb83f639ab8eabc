//! A TCP echo server on one thread.

use std::io;
use std::net::Ipv4Addr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::Builder;

const BACKLOG: u32 = 4096;

// The buffer grows as the one in echo_buffer.hpp does.
const SMALLEST_BUFFER: usize = 128;
const LARGEST_BUFFER: usize = 256 << 10;

async fn echo(mut peer: TcpStream) -> io::Result<()> {
    peer.set_nodelay(true)?;
    let mut buffer = vec![0; SMALLEST_BUFFER];
    loop {
        let size = peer.read(&mut buffer).await?;
        if size == 0 {
            return Ok(());
        }
        peer.write_all(&buffer[..size]).await?;
        if size == buffer.len() && size < LARGEST_BUFFER {
            buffer.resize(2 * size, 0);
        }
    }
}

/// Serves on a loopback port that it prints. Returns only on failure; SIGTERM ends the process by its default action.
pub fn serve() -> io::Result<()> {
    Builder::new_current_thread().enable_io().build()?.block_on(async {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(BACKLOG)?;
        println!("listening on {}", listener.local_addr()?);
        loop {
            let (peer, _) = listener.accept().await?;
            tokio::spawn(echo(peer));
        }
    })
}
