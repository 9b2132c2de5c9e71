//! The memory index on real folders, with and without the real model.

mod fixture;
mod folder_indexes;
mod meaning;
mod words;
