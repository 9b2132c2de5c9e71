//! What a transcript says of its session as a whole: whose it is, where and when. None of its text is read here.

use std::path::{Path, PathBuf};

use memlamp_core::clock::{self, Millis};
use memlamp_core::limits;
use serde::Deserialize;

use crate::json::Json;
use crate::transcript::Lines;

/// The end of a transcript is looked for in this many bytes, and then in more.
const TAIL: u64 = 16 << 10;

pub(super) struct Outline {
    pub id: String,
    /// Of its first line that has one.
    pub cwd: PathBuf,
    pub size: u64,
    pub began: Millis,
    pub ended: Millis,
    pub is_copy: bool,
    pub is_unattended: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    timestamp: Json<'a>,
    session_id: Json<'a>,
    cwd: Json<'a>,
    is_sidechain: Json<'a>,
    forked_from: Json<'a>,
    entrypoint: Json<'a>,
    hook_infos: Json<'a>,
    attachment: Json<'a>,
    data: Json<'a>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    fn at(&self) -> Option<Millis> {
        clock::parse_timestamp(self.timestamp.raw().trim_matches('"'))
    }

    fn session(&self) -> Option<String> {
        self.session_id.text().filter(|id| !id.is_empty() && id.len() <= limits::NAME)
    }
}

impl Outline {
    /// `None` for a file that is no session's, such as a subagent's or one that holds only summaries.
    pub fn of(transcript: &Path) -> Option<Self> {
        let mut lines = Lines::open(transcript, 0).ok()?;
        let mut outline = loop {
            let line = Line::parse(lines.next_line()?);
            let cwd = line.cwd.text().filter(|cwd| !cwd.is_empty() && cwd.len() <= limits::PATH);
            if let (Some(cwd), Some(began), false) = (cwd, line.at(), line.is_sidechain.is_true()) {
                let name = || transcript.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                break Self {
                    id: line.session().unwrap_or_else(name),
                    // A path of another platform is not absolute here, and must not be taken for one below this folder.
                    cwd: Path::new(std::path::MAIN_SEPARATOR_STR).join(cwd),
                    size: transcript.metadata().ok()?.len(),
                    began,
                    ended: began,
                    is_copy: line.forked_from.is_present(),
                    is_unattended: line.entrypoint.is_text("sdk-cli"),
                };
            }
        };
        let mut tail = TAIL;
        while !outline.read_end(transcript, outline.size.saturating_sub(tail))? && tail < outline.size {
            tail *= 8;
        }
        Some(outline)
    }

    /// Says whether a line from that byte on had a time. Copied lines may keep the id of the session that wrote them.
    fn read_end(&mut self, transcript: &Path, from: u64) -> Option<bool> {
        let (mut lines, mut has_time) = (Lines::open(transcript, from).ok()?, false);
        while let Some(line) = lines.next_line().map(Line::parse) {
            let Some(at) = line.at() else { continue };
            (self.ended, has_time) = (self.ended.max(at), true);
            if let Some(id) = line.session().filter(|id| *id != self.id) {
                (self.id, self.is_copy) = (id, true);
            }
        }
        Some(has_time)
    }
}

/// The client notes the commands of the hooks that it ran, and what they told the model.
pub(super) fn first_hook(transcript: &Path) -> Option<Millis> {
    let mut lines = Lines::open(transcript, 0).ok()?;
    while let Some(text) = lines.next_line() {
        if !text.contains("memlamp") {
            continue;
        }
        let line = Line::parse(text);
        let [kind, command, content] = line.attachment.fields(["type", "command", "content"]);
        let is_of_hook = kind.raw().starts_with("\"hook_");
        let mut is_ours = is_of_hook && (is_our_command(command) || content.raw().contains("\"memlamp: "));
        line.hook_infos.for_each(|_, hook| is_ours |= is_our_command(hook.get("command")));
        is_ours |= line.data.get("type").is_text("hook_progress") && is_our_command(line.data.get("command"));
        if let Some(at) = line.at().filter(|_| is_ours) {
            return Some(at);
        }
    }
    None
}

fn is_our_command(command: Json) -> bool {
    let command = command.text().unwrap_or_default();
    let program = command.trim_end().trim_end_matches(" hook").trim_end_matches(['"', '\'']).trim_end_matches(".exe");
    matches!(program.rsplit(['/', '\\']).next(), Some("memlamp" | "memlamp-hook"))
}
