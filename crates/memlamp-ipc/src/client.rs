//! A blocking client. It keeps no connection, so it outlives any one worker.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use memlamp_core::actor::Actor;
use memlamp_core::limits;
use memlamp_core::paths::Paths;
use serde::de::DeserializeOwned;

use crate::{Call, Envelope, Failure, Notice, Order, Request, Serve, VERSION, Watch, endpoint, start};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
/// For the requests that go through a whole database or import.
const BULK_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const START_TIMEOUT: Duration = Duration::from_secs(10);
const START_POLL: Duration = Duration::from_millis(2);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("the worker is not running")]
    NotRunning,
    #[error("the worker did not start: {0}")]
    CannotStart(String),
    #[error("the worker did not answer in time; `memlamp doctor` may say why")]
    TimedOut,
    #[error("the connection to the worker broke: {0}")]
    Broken(io::Error),
    /// The worker's own message.
    #[error("{0}")]
    Refused(String),
    /// The same request with `force` would be carried out.
    #[error("{0}")]
    Unconfirmed(String),
}

impl From<io::Error> for ClientError {
    fn from(error: io::Error) -> Self {
        let timed_out = matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock);
        if timed_out { Self::TimedOut } else { Self::Broken(error) }
    }
}

#[derive(Debug, Clone)]
pub struct Client {
    paths: Paths,
    actor: Actor,
    starts_worker: bool,
    timeout: Option<Duration>,
}

impl Client {
    /// A client of the worker that is running, if one is.
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone(), actor: Actor::User, starts_worker: false, timeout: None }
    }

    /// A client that starts a headless worker when none answers.
    pub fn starting(paths: &Paths) -> Self {
        Self { starts_worker: true, ..Self::new(paths) }
    }

    /// Makes each request as `actor`, and not as the user.
    pub fn acting_as(self, actor: Actor) -> Self {
        Self { actor, ..self }
    }

    /// Limits each call to this long, all told.
    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub fn call<C: Call>(&self, request: C) -> Result<C::Reply, ClientError> {
        self.first_reply(request.into()).map(|(reply, _)| reply)
    }

    pub fn watch(&self, request: Watch) -> Result<Notices, ClientError> {
        self.follow(request)
    }

    pub fn serve(&self, request: Serve) -> Result<Notices<Order>, ClientError> {
        self.follow(request)
    }

    fn follow<C: Call>(&self, request: C) -> Result<Notices<C::Reply>, ClientError> {
        let (first, mut lines) = self.first_reply(request.into())?;
        lines.get_mut().deadline = None;
        Ok(Notices { first: Some(first), lines })
    }

    fn first_reply<R>(&self, request: Request) -> Result<(R, Lines), ClientError>
    where
        R: DeserializeOwned + Send + 'static,
    {
        use Request::{CheckDatabase, ImportLog, ImportMemories, Purge, Relink};
        let is_bulk = matches!(request, CheckDatabase(_) | ImportLog(_) | ImportMemories(_) | Purge(_) | Relink(_));
        let is_bulk = is_bulk || matches!(request, Request::ImportSessions(_));
        let timeout = self.timeout.unwrap_or(if is_bulk { BULK_TIMEOUT } else { USUAL_TIMEOUT });
        let mut line =
            serde_json::to_vec(&Envelope { version: VERSION.to_owned(), actor: self.actor.clone(), request })
                .map_err(io::Error::from)?;
        line.push(b'\n');
        if line.len() > limits::REQUEST {
            return Err(ClientError::Refused(format!("the request is over the limit of {} MB", limits::REQUEST >> 20)));
        }
        let deadline = Instant::now() + timeout;
        if cfg!(unix) {
            return self.exchange_or_start(&line, deadline);
        }
        // A named pipe has no timeouts, so a thread does the talking.
        let (client, (sender, receiver)) = (self.clone(), mpsc::sync_channel(1));
        std::thread::Builder::new().spawn(move || sender.send(client.exchange_or_start(&line, deadline)))?;
        receiver.recv_timeout(timeout).unwrap_or(Err(ClientError::TimedOut))
    }

    fn exchange_or_start<R: DeserializeOwned>(
        &self,
        line: &[u8],
        deadline: Instant,
    ) -> Result<(R, Lines), ClientError> {
        let mut started: Option<Instant> = None;
        loop {
            match self.exchange(line, deadline) {
                Err(ClientError::NotRunning) if self.starts_worker => {}
                outcome => return outcome,
            }
            let Some(started) = started else {
                start::worker(&self.paths).map_err(|error| ClientError::CannotStart(error.to_string()))?;
                started = Some(Instant::now());
                continue;
            };
            let failure = start::failure(&self.paths);
            if failure.is_some() || Instant::now() > deadline.min(started + START_TIMEOUT) {
                return Err(failure.map_or(ClientError::TimedOut, ClientError::CannotStart));
            }
            std::thread::sleep(START_POLL);
        }
    }

    fn exchange<R: DeserializeOwned>(&self, line: &[u8], deadline: Instant) -> Result<(R, Lines), ClientError> {
        let stream = endpoint::connect(&self.paths).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => ClientError::NotRunning,
            _ => error.into(),
        })?;
        let mut stream = TimedStream { stream, deadline: Some(deadline) };
        stream.write_all(line)?;
        let mut lines = BufReader::new(stream);
        Ok((read_reply(&mut lines)?, lines))
    }
}

type Lines = BufReader<TimedStream>;

/// A socket's timeouts are for each call, and a deadline is for all of them.
struct TimedStream {
    stream: Stream,
    deadline: Option<Instant>,
}

impl TimedStream {
    fn limit(&self, set_timeout: fn(&Stream, Option<Duration>) -> io::Result<()>) -> io::Result<()> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_some_and(|left| left.is_zero()) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        // A named pipe refuses this, and so does macOS once the worker has replied and hung up. Neither needs it.
        let _ = set_timeout(&self.stream, left);
        Ok(())
    }
}

impl Read for TimedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.limit(Stream::set_recv_timeout).and_then(|()| self.stream.read(buffer))
    }
}

impl Write for TimedStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limit(Stream::set_send_timeout).and_then(|()| self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_reply<R: DeserializeOwned>(lines: &mut impl BufRead) -> Result<R, ClientError> {
    let mut line = Vec::new();
    if lines.read_until(b'\n', &mut line)? == 0 {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    serde_json::from_slice::<Result<R, Failure>>(&line).map_err(io::Error::from)?.map_err(|failure| match failure {
        Failure::Refused(message) => ClientError::Refused(message),
        Failure::Unconfirmed(message) => ClientError::Unconfirmed(message),
        Failure::Stopping => ClientError::NotRunning,
    })
}

/// Blocks for each notice, and ends when the worker goes.
pub struct Notices<T = Notice> {
    first: Option<T>,
    lines: Lines,
}

impl<T: DeserializeOwned> Iterator for Notices<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.first.take().or_else(|| read_reply(&mut self.lines).ok())
    }
}
