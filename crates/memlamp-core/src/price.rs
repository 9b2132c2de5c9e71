//! What a call costs at list prices, from its tokens.

use crate::history::Usage;

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
}

/// As Claude Code 2.1.358 has them. The first part that a model's name holds decides, so a bare family is its newest.
const PRICES: &[(&str, Price)] = &[
    ("haiku-4", Price::new(1.0, 5.0)),
    ("haiku", Price::new(0.1, 0.5)),
    ("sonnet-4", Price::new(3.0, 15.0)),
    ("sonnet", Price::new(2.0, 10.0)),
    ("opus-5-5", Price::new(4.0, 20.0)),
    ("opus-5-6", Price::new(4.0, 20.0)),
    ("opus-", Price::new(5.0, 25.0)),
    ("opus", Price::new(4.0, 20.0)),
    ("fable", Price::new(8.0, 40.0)),
];
/// As multiples of the price of input.
const CACHE_READ: f64 = 0.1;
const CACHE_WRITE: f64 = 1.25;

impl Price {
    /// For a model that may well be the user's own.
    pub const FREE: Self = Self::new(0.0, 0.0);
    /// For a model of unknown price that somebody charges for, so that the daily cap still holds.
    pub const USUAL: Self = Self::new(2.0, 10.0);

    const fn new(input: f64, output: f64) -> Self {
        Self { input, output }
    }

    pub fn of(model: &str) -> Option<Self> {
        let model = model.to_ascii_lowercase().replace('.', "-");
        PRICES.iter().find(|(part, _)| model.contains(part)).map(|(_, price)| *price)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Input that the cache had no part in.
    pub input: i64,
    pub cache_read: i64,
    pub cache_write: i64,
    pub output: i64,
}

impl Tokens {
    pub fn cost(self, price: Price) -> f64 {
        let input = self.input as f64 + self.cache_read as f64 * CACHE_READ + self.cache_write as f64 * CACHE_WRITE;
        (input * price.input + self.output as f64 * price.output) / 1e6
    }

    /// As one call.
    pub fn usage(self, cost_usd: f64) -> Usage {
        let input_tokens = self.input.saturating_add(self.cache_read).saturating_add(self.cache_write);
        Usage { calls: 1, input_tokens, output_tokens: self.output, cost_usd }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_costs_what_the_client_reports_for_it_however_a_provider_spells_the_model() {
        let tokens = Tokens { input: 10_000, output: 10, ..Tokens::default() };
        for (model, reported) in [
            ("haiku", 0.001_005),
            ("us.anthropic.claude-haiku-4-5-v1:0", 0.010_05),
            ("anthropic/claude-sonnet-4.6", 0.030_15),
            ("claude-sonnet-5-6", 0.020_1),
            ("claude-opus-5", 0.050_25),
            ("claude-opus-5-6[1m]", 0.040_2),
        ] {
            assert!((tokens.cost(Price::of(model).unwrap()) - reported).abs() < 1e-9, "{model}");
        }
        assert_eq!(Price::of("qwen3:8b"), None);
    }
}
