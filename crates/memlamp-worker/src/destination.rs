//! Which account serves a run that has no session of its own.

use memlamp_core::history::RunState;
use memlamp_core::launch::Launch;
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, paths};
use memlamp_hosts::Host;
use memlamp_ipc::OwnAccount;

use crate::accounts::Accounts;
use crate::context::Context;
use crate::{Result, blocked};

#[derive(Debug, Clone)]
pub(crate) struct Destination {
    pub host: String,
    pub launch: Launch,
}

impl Destination {
    pub fn is_same(&self, other: &Self) -> bool {
        self.host == other.host && self.launch.is_same_account(&other.launch)
    }
}

pub(crate) struct Destinations<'a> {
    pub context: &'a Context,
    pub accounts: &'a Accounts,
    /// Those of the program that asks.
    pub own: &'a [OwnAccount],
}

impl Destinations<'_> {
    /// For text that names no account: that of the project's latest session, or else the asker's own under the same
    /// config folder. `host` is the one that the text came from, if it came from one. The error says why none can serve.
    pub fn choose(&self, workspace: &Workspace, host: Option<&str>) -> Result<Result<Destination, String>> {
        let is_wanted = |id: &str| host.is_none_or(|host| memlamp_hosts::by_id(id).id() == host);
        let latest = self.context.db.reader().latest_accounts(workspace)?.into_iter().find(|(id, _)| is_wanted(id));
        let mut candidates = Vec::from_iter(latest.map(|(id, launch)| destination(&id, launch)));
        let own_accounts = || self.own.iter().filter(|own| is_wanted(&own.host));
        let is_here = |own: &&OwnAccount| own.config_dir == paths::resolve(&workspace.config_dir);
        // A host that the user does not have is no account of theirs.
        let is_had = |own: &&OwnAccount| host.is_some() || own.launch.program.is_some();
        for own in own_accounts().filter(is_here).filter(is_had) {
            self.accounts.learn_secrets(&own.launch.account, &own.secrets);
            let launch =
                memlamp_hosts::by_id(&own.host).launch_without_session(own.launch.clone(), &own.secrets, workspace);
            candidates.extend(launch.map(|launch| destination(&own.host, launch)));
        }
        let settings = self.context.settings(workspace);
        if !settings.provider_url.0.is_empty() && settings.provider_key_variable.is_empty() {
            candidates.push(destination(host.unwrap_or_default(), Launch::default()));
        } else if !settings.provider_url.0.is_empty() {
            // The endpoint needs only its key, whichever host's variables that comes with.
            for own in own_accounts().filter(|own| own.secrets.0.contains_key(&settings.provider_key_variable)) {
                self.accounts.learn_secrets(&own.launch.account, &own.secrets);
                candidates.push(destination(&own.host, own.launch.clone()));
            }
        }
        let whose = match host.map(memlamp_hosts::by_id) {
            Some(host) if memlamp_hosts::is_primary(host) => format!(" of {}", workspace.config_dir.display()),
            Some(host) => format!(" of {}", host.name()),
            None => String::new(),
        };
        let mut why = format!("no account{whose} is known yet; start a session there");
        for candidate in candidates {
            match self.accounts.unreachable(workspace, &candidate.host, &candidate.launch)? {
                None => return Ok(Ok(candidate)),
                Some(blocked) => why = blocked::outcome(&blocked, RunState::Waiting).reason,
            }
        }
        Ok(Err(why))
    }

    /// Why no call can be made today, if none can.
    pub fn over_cap(&self, workspace: &Workspace) -> Result<Option<String>> {
        let today = self.context.db.reader().spend(&clock::day(clock::now()))?;
        let blocked = blocked::by_cap(today, &self.context.settings(workspace));
        Ok(blocked.map(|blocked| blocked::outcome(&blocked, RunState::Waiting).reason))
    }
}

/// A session that was logged before sessions had a host has an empty id for it.
pub(crate) fn destination(host: &str, launch: Launch) -> Destination {
    Destination { host: memlamp_hosts::by_id(host).id().to_owned(), launch }
}

/// Each host's account as this process's environment has it. A worker inherits none, so those who ask it send these.
pub fn own_accounts(settings: &SettingsFile) -> Vec<OwnAccount> {
    let account = |host: &&dyn Host| {
        let config_dir = host.config_dir();
        let (mut launch, secrets) = host.launch(&config_dir, &settings.general.provider_key_variable);
        launch.program = launch.program.or_else(|| host.installed_program());
        OwnAccount { host: host.id().to_owned(), config_dir: paths::resolve(&config_dir), launch, secrets }
    };
    memlamp_hosts::ALL.iter().map(account).collect()
}
