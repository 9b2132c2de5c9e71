//! Where a command was given: its folder, project and session, and how to reach the worker from there.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memlamp_core::actor::Actor;
use memlamp_core::clock;
use memlamp_core::paths::{self, Paths};
use memlamp_core::pause::{Marker, PauseFile, Reach};
use memlamp_core::project::{self, Checkout, Workspace};
use memlamp_core::settings::SettingsFile;
use memlamp_hosts::claude_code::folders;
use memlamp_ipc::{Call, Client, ClientError};
use memlamp_store::Store;
use serde::Serialize;

pub struct Here {
    pub paths: Paths,
    pub settings: SettingsFile,
    pub cwd: PathBuf,
    pub workspace: Workspace,
    /// The session that the command was given in.
    pub session: Option<String>,
    pub actor: Actor,
    pub json: bool,
}

impl Here {
    pub fn from_environment(json: bool) -> Result<Self> {
        let (paths, cwd) = (Paths::from_environment()?, std::env::current_dir().context("the current folder is gone")?);
        let settings = SettingsFile::load(&paths);
        let workspace = folders::locate(&cwd, &settings).workspace;
        let actor = memlamp_hosts::current_actor();
        let session = if let Actor::Agent(agent) = &actor { agent.session.clone() } else { None };
        Ok(Self { paths, settings, cwd, workspace, session, actor, json })
    }

    /// Asks the worker, and starts one if need be.
    pub fn call<C: Call>(&self, request: C) -> Result<C::Reply> {
        match Client::starting(&self.paths).acting_as(self.actor.clone()).call(request) {
            Err(ClientError::Unconfirmed(doubt)) if !self.actor.is_agent() => {
                bail!("{doubt}, so it was not shared; add --force to go ahead")
            }
            outcome => Ok(outcome?),
        }
    }

    /// What a command prints: `value` as JSON if that was asked for, and otherwise in words.
    pub fn show<T: Serialize>(&self, value: &T, in_words: impl FnOnce(&T) -> String) -> Result<String> {
        Ok(if self.json { serde_json::to_string_pretty(value)? } else { in_words(value) })
    }

    /// A line that says what the user can do next. An agent is not told.
    pub fn hint(&self, hint: impl std::fmt::Display) -> String {
        if self.actor.is_agent() { String::new() } else { format!("\n{hint}") }
    }

    /// Asks at the terminal. Anything but a yes is an error, which is `otherwise`.
    pub fn confirm(&self, question: &str, otherwise: &str) -> Result<()> {
        ensure!(std::io::stdin().is_terminal(), "{otherwise}; add --yes to go ahead");
        anstream::eprint!("{question} [y/N] ");
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "{otherwise}");
        Ok(())
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.cwd.join(paths::expand_home(&path.to_string_lossy()))
    }

    /// The project that `--project [PATH or name]` means.
    pub fn project(&self, wanted: Option<&str>) -> Result<Workspace> {
        let Some(wanted) = wanted else { return Ok(self.workspace.clone()) };
        let folder = paths::resolve(&self.absolute(Path::new(wanted)));
        let mut roots = Vec::from_iter(folder.is_dir().then(|| Checkout::containing(&folder).root));
        for root in self.known_roots() {
            if (root == folder || project::name_of(&root).eq_ignore_ascii_case(wanted)) && !roots.contains(&root) {
                roots.push(root);
            }
        }
        match roots.as_slice() {
            [] => bail!("{wanted} is neither a folder nor the name of a project that memlamp has seen"),
            [root] => Ok(folders::at_root(root, &self.settings)),
            several => {
                let paths: Vec<_> = several.iter().map(|root| root.display().to_string()).collect();
                bail!("{wanted} could be several projects; give one's path: {}", paths.join(", "))
            }
        }
    }

    /// The database, to read without a worker.
    pub fn store(&self) -> Option<Store> {
        Store::open_existing(&self.paths.database()).ok().flatten()
    }

    fn known_roots(&self) -> Vec<PathBuf> {
        let logged =
            self.store().and_then(|store| store.workspaces().ok()).into_iter().flatten().map(|(known, _)| known.root);
        let paused =
            PauseFile::load(&self.paths).active(clock::now()).into_iter().filter_map(|pause| match pause.reach {
                Reach::Project(root) => Some(root),
                _ => None,
            });
        let found = memlamp_worker::found_roots(&self.paths, &self.settings, self.store().as_ref());
        logged.chain(paused).chain(found).chain(self.settings.never_recorded()).collect()
    }

    /// The session that `--session [ID]` means: the one whose id begins so, the one that the command was given in, or
    /// the one that was last prompted in this project.
    pub fn session(&self, wanted: Option<&str>) -> Result<String> {
        ensure!(wanted != Some(""), "the session's id is empty");
        let Some(wanted) = wanted.or(self.session.as_deref()) else {
            let project = Marker::project_digest(&self.workspace.root);
            let mut here: Vec<_> =
                Marker::all(&self.paths).filter(|marker| marker.project == project).take(50).collect();
            here.sort_by_key(|marker| marker.ended);
            let latest = here.into_iter().next().map(|marker| marker.session);
            return latest.context("there has been no session in this project; give --session its id");
        };
        if self.paths.marker(wanted).exists() {
            return Ok(wanted.to_owned());
        }
        // An old or an imported session has rows and no marker, and a paused one may have only a marker.
        let logged = self.store().and_then(|store| store.sessions_beginning(wanted).ok()).unwrap_or_default();
        if logged.iter().any(|id| id == wanted) {
            return Ok(wanted.to_owned());
        }
        let marked = Marker::all(&self.paths).map(|marker| marker.session).filter(|id| id.starts_with(wanted));
        let mut ids: BTreeSet<_> = marked.chain(logged).collect();
        ensure!(ids.len() <= 1, "several sessions' ids begin with {wanted}; give more of it");
        Ok(ids.pop_first().unwrap_or_else(|| wanted.to_owned()))
    }
}
