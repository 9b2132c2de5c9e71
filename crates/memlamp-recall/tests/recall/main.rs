//! The library on real folders, with and without the real model.

mod desk;
mod meaning;
mod shelves;
mod words;
