//! Which runs of three bytes an action's texts have. One pass over them then spares most checks a search of their own.

use memlamp_core::call::Step;

use crate::action::Action;

const HASH_BITS: u32 = 15;
/// A longer text would set nearly every bit, so it is not read.
const LONGEST_TEXT: usize = 64 << 10;

/// A set that may say yes wrongly, and never no.
pub(crate) struct Trigrams([u64; (1 << HASH_BITS) / 64]);

impl Trigrams {
    pub fn of(action: Action) -> Self {
        let mut trigrams = Self([0; _]);
        match action {
            Action::Finish { answer } => trigrams.add(answer),
            Action::Call(call) => {
                trigrams.add(&call.text);
                for step in &call.steps {
                    let (Step::Command { text, .. } | Step::Edit { added: text, .. }) = step;
                    trigrams.add(text);
                }
            }
        }
        trigrams
    }

    fn add(&mut self, text: &str) {
        if text.len() > LONGEST_TEXT {
            return self.0.fill(u64::MAX);
        }
        for trigram in text.as_bytes().array_windows() {
            let bit = hash(*trigram);
            self.0[bit / 64] |= 1 << (bit % 64);
        }
    }

    pub(super) fn may_have(&self, literal: &[u8]) -> bool {
        literal.array_windows().map(|trigram| hash(*trigram)).all(|bit| self.0[bit / 64] & (1 << (bit % 64)) != 0)
    }
}

fn hash([first, second, third]: [u8; 3]) -> usize {
    (u32::from_le_bytes([first, second, third, 0]).wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS)) as usize
}
