//! `memlamp hosts`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use memlamp_ipc::{HostState, HostView};
use memlamp_worker::{pausing, setup};

use super::{init, status};
use crate::here::Here;
use crate::style::{AMBER, DIM, GREEN, paint, printable};

#[derive(clap::Args)]
pub struct Hosts {
    /// "on" connects the host. "off" removes its plugin, and its open sessions stop recording and recalling
    #[arg(requires = "host", ignore_case = true)]
    switch: Option<Switch>,
    /// The coding agent
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(memlamp_hosts::ALL.iter().map(|host| host.id())))]
    host: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

pub fn run(here: &Here, Hosts { switch, host }: &Hosts) -> Result<String> {
    let mut lines = Vec::new();
    if let (Some(switch), Some(id)) = (switch, host) {
        let switched = setup::switch_host(&here.paths, id, *switch == Switch::On);
        let connected = pausing::then_tell_worker(&here.paths, switched)?;
        lines.extend(connected.iter().flat_map(init::connection_lines));
    }
    here.show(&status::fetch(here).hosts, |hosts| {
        lines.extend(hosts.iter().map(in_words));
        lines.join("\n")
    })
}

fn in_words(HostView { id, name, state, problem }: &HostView) -> String {
    let (colour, detail) = match (state, problem) {
        (_, Some(problem)) => (AMBER, format!(". {}. {}", problem.message, problem.remedy)),
        (HostState::Off | HostState::Offered, _) => (DIM, format!(". To connect it, run `memlamp hosts on {id}`.")),
        (HostState::Connected, _) => (GREEN, String::new()),
        _ => (DIM, String::new()),
    };
    format!("{name:<12} {}{}", paint(colour, state.describe()), printable(&detail))
}
