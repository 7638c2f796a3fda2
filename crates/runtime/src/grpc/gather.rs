//! Fewer, larger writes on a gRPC connection.

use std::io;

use tokio::{
    io::{BufReader, DuplexStream, copy_buf, duplex, split},
    net::TcpStream,
};

use crate::Shutdown;

const BUFFER: usize = 64 << 10;

/// The `h2` crate makes a system call for each message, which costs about as much as answering it. Behind a pipe, the
/// messages that are ready together leave together. `shutdown` waits for the last of them.
pub fn writes(mut socket: TcpStream, shutdown: &Shutdown) -> io::Result<DuplexStream> {
    socket.set_nodelay(true)?;
    let (near, far) = duplex(BUFFER);
    shutdown.spawn(async move {
        let ((from_socket, mut to_socket), (from_pipe, mut to_pipe)) = (socket.split(), split(far));
        let mut from_socket = BufReader::with_capacity(BUFFER, from_socket);
        let mut from_pipe = BufReader::with_capacity(BUFFER, from_pipe);
        // Sending comes first, so that an owner who has closed the pipe still has the last word.
        tokio::select! {
            biased;
            _ = copy_buf(&mut from_pipe, &mut to_socket) => {}
            _ = copy_buf(&mut from_socket, &mut to_pipe) => {}
        }
    });
    Ok(near)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
    };

    use super::*;

    async fn connected(shutdown: &Shutdown) -> (DuplexStream, TcpStream) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let peer = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        (writes(listener.accept().await.unwrap().0, shutdown).unwrap(), peer)
    }

    #[tokio::test]
    async fn what_was_written_before_closing_is_sent_before_shutdown_ends() {
        let shutdown = Shutdown::default();
        let (mut ours, mut peer) = connected(&shutdown).await;
        ours.write_all(b"the last answer").await.unwrap();
        drop(ours);
        shutdown.finish(Duration::from_mins(1)).await;
        let mut received = [0; 64];
        peer.readable().await.unwrap();
        let length = peer.try_read(&mut received).unwrap();
        assert_eq!(&received[..length], b"the last answer");
        assert_eq!(peer.read(&mut received).await.unwrap(), 0);
    }

    #[tokio::test]
    async fn a_peer_that_hangs_up_is_heard_to_the_end() {
        let (mut ours, mut peer) = connected(&Shutdown::default()).await;
        peer.write_all(b"goodbye").await.unwrap();
        drop(peer);
        let mut received = String::new();
        ours.read_to_string(&mut received).await.unwrap();
        assert_eq!(received, "goodbye");
    }
}
