//! What model calls cost, by local day. A purge leaves this, since it holds no text and the cap depends on it.

use memlamp_core::history::Usage;

use crate::database::Read;
use crate::{Result, Store};

/// Reads the first four columns.
pub(crate) fn usage(row: &rusqlite::Row) -> Read<Usage> {
    Ok(Usage { calls: row.get(0)?, input_tokens: row.get(1)?, output_tokens: row.get(2)?, cost_usd: row.get(3)? })
}

impl Store {
    pub(crate) fn add_spend(&self, day: &str, usage: Usage) -> Result<()> {
        self.execute(
            "INSERT INTO spend VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET calls = calls + ?2,
             input_tokens = input_tokens + ?3, output_tokens = output_tokens + ?4, cost = cost + ?5",
            (day, usage.calls, usage.input_tokens, usage.output_tokens, usage.cost_usd),
        )
        .map(drop)
    }

    pub fn spend(&self, day: &str) -> Result<Usage> {
        let sql = "SELECT calls, input_tokens, output_tokens, cost FROM spend WHERE day = ?";
        Ok(self.row(sql, [day], usage)?.unwrap_or_default())
    }
}
