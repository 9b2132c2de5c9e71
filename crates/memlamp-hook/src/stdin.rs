//! Standard input, read with a timeout.

use std::io::{self, BufRead};
use std::time::Duration;

use crate::input::Source;

/// Waits for the next piece. It takes all that the standard library has buffered, so that none is hidden from `poll`.
fn read_piece(buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut stdin = io::stdin().lock();
    let piece = stdin.fill_buf()?;
    let length = piece.len();
    buffer.extend_from_slice(piece);
    stdin.consume(length);
    Ok(length)
}

#[cfg(unix)]
pub struct Stdin;

#[cfg(unix)]
impl Stdin {
    pub fn open() -> Self {
        Self
    }
}

#[cfg(unix)]
impl Source for Stdin {
    #[allow(unsafe_code)]
    fn read_within(&mut self, timeout: Duration, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let mut stdin = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLIN, revents: 0 };
        let milliseconds = timeout.as_millis().try_into().unwrap_or(libc::c_int::MAX);
        // SAFETY: the pointer is to one `pollfd`, which outlives the call.
        match unsafe { libc::poll(&mut stdin, 1, milliseconds) } {
            0 => Err(io::ErrorKind::TimedOut.into()),
            // If `poll` itself failed, the read still works or says what is wrong.
            _ => read_piece(buffer),
        }
    }
}

/// Windows cannot wait on a pipe with a timeout, so a thread reads. It ends with the process.
#[cfg(not(unix))]
pub struct Stdin(std::sync::mpsc::Receiver<io::Result<Vec<u8>>>);

#[cfg(not(unix))]
impl Stdin {
    pub fn open() -> Self {
        let (sender, receiver) = std::sync::mpsc::sync_channel(0);
        std::thread::spawn(move || {
            loop {
                let mut piece = Vec::new();
                if sender.send(read_piece(&mut piece).map(|_| piece)).is_err() {
                    break;
                }
            }
        });
        Self(receiver)
    }
}

#[cfg(not(unix))]
impl Source for Stdin {
    fn read_within(&mut self, timeout: Duration, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let piece = self.0.recv_timeout(timeout).map_err(|_| io::ErrorKind::TimedOut)??;
        buffer.extend_from_slice(&piece);
        Ok(piece.len())
    }
}
