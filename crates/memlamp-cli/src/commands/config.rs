//! `memlamp config`. It works on the file, so it needs no worker.

use anyhow::Result;
use memlamp_core::settings::{self, Definition};
use memlamp_ipc::{ListSettings, SettingView};
use memlamp_worker::{pausing, setup};

use crate::here::Here;
use crate::style::{BOLD, DIM, paint, printable};

#[derive(clap::Args)]
pub struct Config {
    /// The setting. Without it, all are listed
    key: Option<String>,
    /// Its new value. Write a list as in TOML: '["a", "b"]'
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// For the project of the current folder alone
    #[arg(long)]
    project: bool,
    /// Take the project's own value away, so that the general one holds
    #[arg(long, requires_all = ["key", "project"], conflicts_with = "value")]
    unset: bool,
}

pub fn run(here: &Here, Config { key, value, project, unset }: Config) -> Result<String> {
    let root = here.workspace.root.clone();
    let key = key.map(|key| Definition::named(&key)).transpose()?.map(|definition| definition.key);
    if let Some((key, value)) = key.zip(value.as_deref()) {
        settings::set(&here.paths, key, &value.into(), project.then_some(&root))?;
        pausing::then_tell_worker(&here.paths, ());
    } else if let Some(key) = key.filter(|_| unset) {
        pausing::then_tell_worker(&here.paths, settings::unset(&here.paths, key, &root))?;
    } else {
        for problem in &here.settings.problems {
            anstream::eprintln!("memlamp: {}", printable(&problem.message));
        }
    }
    let all =
        setup::list_settings(&here.paths, &ListSettings { project: (project || value.is_none()).then_some(root) });
    let assignment = |setting: &SettingView| format!("{} = {}", paint(BOLD, &setting.key), setting.value);
    match all.iter().find(|setting| Some(setting.key.as_str()) == key) {
        Some(setting) if value.is_some() || unset => here.show(setting, assignment),
        Some(setting) => {
            here.show(setting, |setting| setting.value.as_str().map_or(setting.value.to_string(), printable))
        }
        None => here.show(&all, |all| {
            let entry =
                |setting: &SettingView| format!("{}\n    {}\n", assignment(setting), paint(DIM, &setting.meaning));
            all.iter().map(entry).collect::<String>() + &format!("\nThe file is {}", here.paths.settings().display())
        }),
    }
}
