//! The socket: accepting connections, and reading and writing their lines.

mod dispatch;
mod gate;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use memlamp_core::actor::Actor;
use memlamp_core::event::EventBody;
use memlamp_core::limits;
use memlamp_ipc::{Envelope, Failure, Notice, Order, Request, Serve, VERSION, Watch, is_newer};
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::broadcast::error::RecvError;
use tokio::task::block_in_place;

use crate::context::{Broadcast, Ending, Exit};
use crate::sessions::Showing;
use crate::worker::Worker;

/// A client that takes longer than this to send its request or take its reply is dropped.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) async fn accept(worker: Arc<Worker>, listener: Listener) {
    loop {
        match listener.accept().await {
            Ok(stream) => drop(tokio::spawn(converse(worker.clone(), stream))),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn converse(worker: Arc<Worker>, stream: Stream) -> io::Result<()> {
    // The worker waits for every holder of this before it exits.
    let ending = worker.context.ending.subscribe();
    let mut line = Vec::new();
    let mut reader = BufReader::new(&stream).take(limits::REQUEST as u64);
    tokio::time::timeout(CLIENT_TIMEOUT, reader.read_until(b'\n', &mut line)).await??;
    let reply = match read_request(&worker, &line) {
        _ if ending.borrow().is_some() => encode(&Err::<(), _>(Failure::Stopping)),
        Ok((_, Request::Watch(watch))) => return keep_informed(&worker, &stream, watch).await,
        // An agent's goes on to the gate, which refuses it.
        Ok((Actor::User, Request::Serve(serve))) => return give_orders(&worker, &stream, serve).await,
        Ok((actor, request)) if is_brief(&request) => {
            worker.context.wakeups.without_waking(|| dispatch::answer(&worker, &actor, request))
        }
        Ok((actor, request)) => block_in_place(|| dispatch::answer(&worker, &actor, request)),
        Err(message) => encode(&Err::<(), _>(Failure::Refused(message))),
    };
    let sent = send(&stream, &reply).await;
    worker.context.wakeups.wake_all_due();
    sent
}

/// Whether the answer mostly takes less time than handing this thread's other work to another would. What is slow in
/// such an answer, a scan or a call of git, makes that hand-over itself.
fn is_brief(request: &Request) -> bool {
    matches!(request, Request::Hook(hook) if !matches!(hook.event.body, EventBody::Prompt { .. }))
}

fn read_request(worker: &Worker, line: &[u8]) -> Result<(Actor, Request), String> {
    if line.len() >= limits::REQUEST {
        return Err(format!("the request is over the limit of {} MB", limits::REQUEST >> 20));
    }
    let unreadable = |error| format!("memlamp {VERSION} cannot read the request: {error}");
    let envelope: Envelope<&RawValue> = serde_json::from_slice(line).map_err(unreadable)?;
    if is_newer(&envelope.version, VERSION) {
        worker.context.end(Ending::Exit(Exit::Superseded));
    }
    Ok((envelope.actor, serde_json::from_str(envelope.request.get()).map_err(unreadable)?))
}

fn encode(reply: &Result<impl Serialize, Failure>) -> Vec<u8> {
    let refusal = |error: serde_json::Error| serde_json::to_vec(&Err::<(), _>(Failure::Refused(error.to_string())));
    let mut line = serde_json::to_vec(reply).or_else(refusal).unwrap_or_default();
    line.push(b'\n');
    line
}

async fn send(mut stream: &Stream, line: &[u8]) -> io::Result<()> {
    tokio::time::timeout(CLIENT_TIMEOUT, stream.write_all(line)).await?
}

async fn keep_informed(worker: &Worker, mut stream: &Stream, watch: Watch) -> io::Result<()> {
    let (mut notices, mut ending) = (worker.context.broadcasts.subscribe(), worker.context.ending.subscribe());
    let _showing =
        watch.status.session.as_deref().filter(|_| watch.shows_runs).map(|s| Showing::begin(&worker.sessions, s));
    let (mut notice, mut last_status) = (Broadcast::StatusMayDiffer, None);
    loop {
        match notice {
            Broadcast::Notice(Notice::Log) if !watch.log => {}
            Broadcast::Notice(notice) => send(stream, &encode(&Ok(notice))).await?,
            Broadcast::StatusMayDiffer => {
                let status = Notice::Status(block_in_place(|| worker.status.status(&watch.status)));
                if last_status.as_ref() != Some(&status) {
                    send(stream, &encode(&Ok(last_status.insert(status)))).await?;
                }
            }
        }
        notice = tokio::select! {
            received = notices.recv() => match received {
                Ok(notice) => notice,
                Err(RecvError::Lagged(_)) => {
                    send(stream, &encode(&Ok(Notice::Everything))).await?;
                    Broadcast::StatusMayDiffer
                }
                Err(RecvError::Closed) => return Ok(()),
            },
            // A watcher sends nothing more, so this is it hanging up.
            _ = stream.read_u8() => return Ok(()),
            () = async { drop(ending.wait_for(Option::is_some).await) } => return Ok(()),
        };
    }
}

async fn give_orders(worker: &Worker, mut stream: &Stream, serve: Serve) -> io::Result<()> {
    let (mut connection, mut ending) = (worker.accounts.live.connect(serve), worker.context.ending.subscribe());
    worker.context.wakeups.tick();
    let mut next = Some(Order::Wait);
    while let Some(order) = next {
        send(stream, &encode(&Ok(order))).await?;
        next = tokio::select! {
            order = connection.next_order() => order,
            // Its answers come as requests of their own, so this is it hanging up.
            _ = stream.read_u8() => None,
            () = async { drop(ending.wait_for(Option::is_some).await) } => None,
        };
    }
    Ok(())
}
