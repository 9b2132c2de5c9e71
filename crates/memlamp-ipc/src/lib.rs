//! How programs reach the worker: requests and replies, the socket, a small blocking client, and the spool.
//!
//! A connection carries one line of JSON each way, or after [`Watch`] a line for each [`Notice`], and after
//! [`Serve`] one for each [`Order`].

mod checks;
mod client;
pub mod endpoint;
mod live;
mod protocol;
mod replies;
mod requests;
mod session_import;
pub mod spool;
mod start;
mod suggestions;
#[cfg(windows)]
mod windows;

pub use checks::*;
pub use client::{Client, ClientError, Notices};
pub use live::{Answered, Order, Serve, SessionCall};
pub use protocol::{Call, Envelope, Failure, Request, VERSION, is_newer, reply_declarations};
pub use replies::*;
pub use requests::*;
pub use session_import::*;
pub use suggestions::*;
#[cfg(windows)]
pub use windows::keep_standard_streams_from_children;
