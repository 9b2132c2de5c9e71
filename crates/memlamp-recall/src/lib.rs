//! What to bring back for a prompt, a path or an error, and the embedding model that helps to decide.
//!
//! It is given folders and text. It knows nothing of sessions, hooks or what was brought back before.

mod allocator;
mod embedder;
mod embedding;
mod encoder;
mod failures;
mod http;
mod keywords;
mod library;
pub mod model;
mod ranking;
mod scopes;
mod score;
mod shelf;
mod word_index;

pub use embedder::VectorCache;
pub use http::http_agent;
pub use library::Library;
pub use model::Error;
pub use shelf::Shelf;
