//! Every change to memory: making it, noticing one from outside, taking it back, and erasing it.

mod outside;
mod purge;
mod review;
mod write;

pub(crate) use write::Writing;
