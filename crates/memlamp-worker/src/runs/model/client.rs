//! The user's own `claude`, with the program, config folder, account and endpoint of the session, and no other.

use std::process::Command;
use std::time::Duration;

use memlamp_core::history::Obstacle;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::paths::{self, Paths};
use memlamp_hosts::claude_code::as_model::{self, Fork};
use memlamp_hosts::claude_code::launch;

use super::{Answer, Model, Question, Setback, child};

pub(in crate::runs) struct OwnClient<'a> {
    pub launch: &'a Launch,
    /// Without it, the call is a plain one.
    pub fork: Option<&'a Fork>,
}

impl Model for OwnClient<'_> {
    async fn ask(&self, question: Question<'_>, secrets: &Secrets, paths: &Paths, _: Duration) -> Answer {
        let plain = || as_model::plain_arguments(question.model, question.system);
        call(self.launch, self.fork.map_or_else(plain, as_model::fork_arguments), question.text, secrets, paths).await
    }
}

async fn call(launch: &Launch, arguments: Vec<String>, input: &str, secrets: &Secrets, paths: &Paths) -> Answer {
    let Some(program) = launch::program(launch) else { return Answer::failure(Obstacle::NoClient, String::new()) };
    // The client applies the settings of the folder that it runs in, key helper and all.
    let _ = paths::create_private(&paths.neutral());
    let mut command = Command::new(&program);
    command.args(arguments).current_dir(paths.neutral()).env_clear();
    command.envs(&launch.variables).envs(&secrets.0).envs(as_model::VARIABLES);
    match child::run(command, input).await {
        Ok((output, errors)) => {
            let as_model::CallResult { text, usage, cached_tokens, model } = as_model::parse_result(&output, &errors);
            Answer { text: text.map_err(|(obstacle, detail)| Setback(obstacle, detail)), usage, cached_tokens, model }
        }
        Err(error) => Answer::failure(Obstacle::Unavailable, format!("{}: {error}", program.display())),
    }
}
