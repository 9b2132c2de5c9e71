//! Checks each message before the MCP library reads it. The library drops one that it cannot parse without an answer,
//! which leaves the client waiting, and takes up to a hundred times a message's size in memory.

use std::io::{self, Write};

use memlamp_core::{limits, text};
use rmcp::model::{ErrorCode, RequestId};
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// Standard input, less the requests that were refused here.
pub fn checked_stdin() -> impl AsyncRead {
    let (reader, writer) = tokio::io::duplex(64 << 10);
    tokio::spawn(forward(writer));
    reader
}

async fn forward(mut server: DuplexStream) -> io::Result<()> {
    let mut stdin = BufReader::new(tokio::io::stdin());
    let mut at_line_start = true;
    loop {
        let mut piece = Vec::new();
        if (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut piece).await? == 0 {
            return Ok(());
        }
        let is_whole_line = at_line_start && piece.len() < DEFAULT_MAX_LINE_LENGTH;
        at_line_start = piece.ends_with(b"\n");
        if !is_whole_line {
            // The library refuses a line of this length without keeping it.
            server.write_all(&piece).await?;
            continue;
        }
        let mut message = text::decode(&piece).into_owned();
        text::replace_lone_surrogates(&mut message);
        match fault(&message) {
            None => server.write_all(message.as_bytes()).await?,
            Some(fault) => refuse(&message, &fault)?,
        }
    }
}

fn fault(message: &str) -> Option<String> {
    if message.len() > limits::MCP_MESSAGE {
        return Some(format!("the message is over the limit of {} MB", limits::MCP_MESSAGE >> 20));
    }
    let error = serde_json::from_str::<Value>(message).err()?;
    Some(format!("the message cannot be read: {error}"))
}

/// A message without an id has nobody waiting for its answer.
fn refuse(message: &str, fault: &str) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
    }
    let Ok(Request { id }) = serde_json::from_str(message) else { return Ok(()) };
    let reply = json!({"jsonrpc": "2.0", "id": id, "error": {"code": ErrorCode::INVALID_REQUEST, "message": fault}});
    io::stdout().write_all(format!("{reply}\n").as_bytes())
}
