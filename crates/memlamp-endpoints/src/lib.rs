//! All of memlamp's HTTP: calls to an OpenAI-compatible model endpoint, and the download of the embedding model.

mod http;
mod openai;
mod reply;

pub use http::download;
pub use openai::OpenAiCompatible;
