//! What to bring back for a prompt, a path or an error, and the embedding model that helps to decide.
//!
//! It is given folders and text. It knows nothing of sessions, hooks or what was brought back before.

mod embedder;
mod embedding;
mod encoder;
mod failures;
mod folder_index;
mod heads;
mod keywords;
mod memory_index;
pub mod model;
mod passages;
mod prompt;
mod ranking;
mod scopes;
mod score;
mod terms;
mod word_index;

pub use embedder::{VectorCache, vector_keys};
pub use folder_index::{Covering, FolderIndex};
pub use memory_index::{MemoryIndex, Release};
pub use model::Error;
pub use passages::best_passages;
pub use prompt::Prompt;
pub use ranking::Recalled;
