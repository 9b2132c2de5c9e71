//! What a check is evaluated on.

use memlamp_core::call::CallDetail;

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Call(&'a CallDetail),
    /// The main agent ends its turn.
    Finish {
        answer: &'a str,
    },
}
