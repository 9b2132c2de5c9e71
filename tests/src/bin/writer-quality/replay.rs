//! Gives a transcript's events to the worker, in a scratch project, and waits for each turn's run.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use memlamp_core::event::{Event, EventBody, Withheld};
use memlamp_core::history::{Run, RunQuery, RunState};
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::paths::Paths;
use memlamp_core::project::{self, Workspace};
use memlamp_hosts::{TranscriptEvent, TranscriptPart};
use memlamp_ipc::{Client, Hook};
use memlamp_tests::Sandbox;

use crate::Label;
use crate::model::{Calls, Relay};

pub struct Replayed {
    pub id: String,
    pub label: Label,
    /// Work that the turn left running has runs of its own, which count with it.
    pub runs: Vec<Run>,
    pub calls: Calls,
}

struct Player<'a> {
    sandbox: &'a Sandbox,
    client: Client,
    session: String,
    workspace: Workspace,
    last_run: i64,
    endings: usize,
}

/// The labelled turns of one transcript.
pub fn session(sandbox: &Sandbox, relay: &Relay, file: &Path, labels: &HashMap<String, Label>) -> Vec<Replayed> {
    let events: Vec<_> = memlamp_hosts::primary().read_transcript(file, TranscriptPart::default()).unwrap().collect();
    let starts_turn = |event: &TranscriptEvent| labels.contains_key(&event.id);
    let Some(top) = events.iter().find(|event| starts_turn(event)).map(|event| &event.cwd) else { return Vec::new() };
    let session = project::name_of(file);
    let root = sandbox.home.join(&session).join(project::name_of(top));
    std::fs::create_dir_all(&root).unwrap();
    let (config_dir, memory_dir) = (sandbox.config_dir.clone(), sandbox.home.join(&session).join("memory"));
    let workspace = Workspace { worktree: root.clone(), root, config_dir, memory_dir };
    let client = Client::new(&Paths::under(sandbox.data.clone())).within(Duration::from_secs(60));
    let mut player = Player { sandbox, client, session, workspace, last_run: 0, endings: 0 };

    let mut turns = Vec::new();
    for turn in events.chunk_by(|_, next| !starts_turn(next)) {
        let label = labels.get(&turn[0].id).copied();
        relay.begin_turn(label.is_some_and(|label| label != Label::Unscored));
        let runs = player.play(turn, top);
        turns.extend(label.map(|label| Replayed {
            id: turn[0].id.clone(),
            label,
            runs,
            calls: relay.begin_turn(false),
        }));
    }
    turns
}

impl Player<'_> {
    /// `top` is where the project was when the transcript was written.
    fn play(&mut self, turn: &[TranscriptEvent], top: &Path) -> Vec<Run> {
        let (mut runs, mut prompt_id) = (Vec::new(), &turn[0].id);
        for event in turn {
            let mut body = event.body.clone();
            match &mut body {
                EventBody::AfterTool { call, .. } => {
                    for path in call.read.iter_mut().chain(&mut call.changed) {
                        *path = path.strip_prefix(top).map_or(path.clone(), |inside| self.workspace.root.join(inside));
                    }
                }
                EventBody::Prompt { .. } if event.id != turn[0].id => {
                    runs.extend(self.finish(event));
                    prompt_id = &event.id;
                }
                _ => {}
            }
            self.send(event, Some(prompt_id), body);
            if matches!(event.body, EventBody::TurnEnd(_)) {
                runs.extend(self.new_runs());
            }
        }
        runs.extend(self.finish(&turn[turn.len() - 1]));
        runs
    }

    /// Ends a turn that the transcript leaves open.
    fn finish(&mut self, like: &TranscriptEvent) -> Vec<Run> {
        self.endings += 1;
        self.send(
            &TranscriptEvent { id: format!("{}-end-{}", like.id, self.endings), ..like.clone() },
            None,
            EventBody::SessionEnd,
        );
        self.new_runs()
    }

    fn send(&self, like: &TranscriptEvent, prompt_id: Option<&String>, body: EventBody) {
        let event = Event {
            id: format!("{}-{}", self.session, like.id),
            at: like.at,
            host: memlamp_hosts::primary().id().to_owned(),
            session: self.session.clone(),
            workspace: self.workspace.clone(),
            cwd: self.workspace.root.clone(),
            transcript: None,
            prompt_id: prompt_id.cloned(),
            subagent: None,
            unattended: false,
            leaves_tasks: false,
            withheld: Withheld::default(),
            sensitive: like.sensitive,
            launch: matches!(body, EventBody::Prompt { .. }).then(Launch::default),
            body,
        };
        self.client.call(Hook { event, secrets: Secrets::default() }).unwrap();
    }

    /// Waits for them, and then empties the memory folders, so that no request depends on an earlier reply.
    fn new_runs(&mut self) -> Vec<Run> {
        let is_busy = |run: &Run| matches!(run.state, RunState::Queued | RunState::Judging | RunState::Drafting);
        loop {
            let query = RunQuery { session: Some(self.session.clone()), limit: Some(5), ..RunQuery::default() };
            let mut runs = self.client.call(query).unwrap().runs;
            runs.retain(|run| run.id > self.last_run);
            if runs.iter().any(is_busy) {
                std::thread::sleep(Duration::from_millis(20));
                continue;
            }
            for run in &runs {
                self.last_run = self.last_run.max(run.id);
                if run.state == RunState::Waiting {
                    self.sandbox.run(&["reject", &run.id.to_string()]);
                }
                for file in run.files.iter().filter(|_| run.state == RunState::Updated) {
                    let _ = std::fs::remove_file(&file.path);
                }
            }
            return runs;
        }
    }
}
