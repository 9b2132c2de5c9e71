//! The few facts that Codex's hooks leave out and its transcript has. A hook reads only the file's two ends.

use std::path::Path;

use memlamp_core::file_read;

use crate::json::Json;
use crate::transcript::find_from_end;

/// The first line goes on with all of the model's instructions, after the fields that are wanted here.
const HEAD: usize = 8 << 10;

/// The start of the line that describes the session.
pub(super) struct Head(String);

impl Head {
    pub fn read(transcript: &Path) -> Self {
        let bytes = file_read::head(transcript, HEAD).unwrap_or_default();
        Self(String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').next().unwrap_or_default()).into_owned())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        text_after(&self.0, key)
    }

    /// False for a subagent's session, whose source is an object.
    pub fn is_the_user_s(&self) -> bool {
        self.text("id").is_some() && (self.text("source").is_some() || !self.0.contains("\"source\":"))
    }

    pub fn is_unattended(&self) -> bool {
        self.text("originator")
            .is_some_and(|originator| originator == "codex_exec" || originator.starts_with("codex_sdk"))
    }
}

/// The string after the first `"key":` in JSON that may be cut short. Inside a string the quotes would be escaped.
pub(super) fn text_after(json: &str, key: &str) -> Option<String> {
    let (_, rest) = json.split_once(&format!("\"{key}\":"))?;
    serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
}

/// False also if the transcript does not say.
pub(super) fn has_command_failed(transcript: &Path, id: &str) -> bool {
    exit_code(transcript, id).is_some_and(|code| code != 0)
}

fn exit_code(transcript: &Path, id: &str) -> Option<i64> {
    let quoted = format!("\"{id}\"");
    find_from_end(transcript, |line| {
        let line: Json = serde_json::from_str(line.contains(&quoted).then_some(line)?).ok()?;
        let [own, code] = line.get("payload").get("item").fields(["id", "exit_code"]);
        code.parse().filter(|_| own.is_text(id))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exit_code_is_found_behind_long_output_and_not_in_it() {
        let line = |id: &str, code: i32, output: &str| {
            format!("{}\n", json!({"payload": {"item": {"id": id, "aggregated_output": output, "exit_code": code}}}))
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = [line("a", 2, &"語".repeat(200_000)), line("b", 0, &line("c", 1, "")), "{\"cut".to_owned()];
        std::fs::write(&file, lines.concat()).unwrap();
        assert_eq!(["a", "b", "c"].map(|id| exit_code(file.path(), id)), [Some(2), Some(0), None]);
    }
}
