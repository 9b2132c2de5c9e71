//! `memlamp init`.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use memlamp_recall::model;
use memlamp_worker::setup::{self, Connected, Setup};
use serde_json::json;

use crate::here::Here;
use crate::style::{AMBER, paint};

#[derive(clap::Args)]
pub struct Init {
    /// Write the plugins afresh, and check the embedding model against its checksums
    #[arg(long)]
    force: bool,
    /// Do not download the embedding model. Recall then goes by keywords alone
    #[arg(long)]
    no_model: bool,
}

pub fn run(here: &Here, arguments: &Init) -> Result<String> {
    let Setup { connected, failed, offered } = setup::connect(&here.paths, arguments.force)?;
    let models = here.paths.models();
    let is_sound = model::is_installed(&models) && (!arguments.force || model::verify(&models).is_ok());
    let download_error = (!arguments.no_model && !is_sound).then(|| download(here).err()).flatten();

    let mut lines = Vec::new();
    for connection in &connected {
        lines.extend(connection_lines(connection));
        let to_do = connection.problem.as_ref().map(|problem| format!("{}. {}", problem.message, problem.remedy));
        lines.extend(to_do.map(|to_do| paint(AMBER, format!("  {to_do}"))));
    }
    for (host, error) in &failed {
        lines.push(paint(AMBER, format!("{} could not be connected: {error}", host.name())));
    }
    for host in &offered {
        lines.push(format!("{} was found. To connect it, run `memlamp hosts on {}`.", host.name(), host.id()));
    }
    if connected.is_empty() {
        lines.push(paint(AMBER, "No coding agent is connected. `memlamp hosts` lists them."));
    }
    lines.push(match &download_error {
        Some(error) => paint(AMBER, format!(
            "The embedding model could not be downloaded ({error}). Recall goes by keywords until `memlamp init` gets it."
        )),
        None if model::is_installed(&models) => "The embedding model is in place.".to_owned(),
        None => "Without the embedding model, recall goes by keywords alone.".to_owned(),
    });
    let of_host = |Connected { host, plugin, changed, client, problem }: &Connected| {
        let to_do = problem.as_ref().map(|problem| &problem.remedy);
        json!({"id": host.id(), "plugin": plugin, "changed": changed, "client": client, "to_do": to_do})
    };
    let report = json!({
        "plugin": connected.first().map(|first| &first.plugin),
        "changed": connected.iter().any(|connection| connection.changed),
        "client": connected.first().and_then(|first| first.client.as_ref()),
        "hosts": Vec::from_iter(connected.iter().map(of_host)),
        "failed": Vec::from_iter(failed.iter().map(|(host, error)| json!({"id": host.id(), "error": error.to_string()}))),
        "offered": Vec::from_iter(offered.iter().map(|host| host.id())),
        "model": model::is_installed(&models),
        "model_error": download_error.map(|error| error.to_string()),
    });
    here.show(&report, |_| lines.join("\n"))
}

pub fn connection_lines(Connected { host, plugin, changed, client, .. }: &Connected) -> [String; 2] {
    let (name, plugin) = (host.name(), plugin.display());
    let done = match changed {
        true => format!("{name}: Installed the plugin in {plugin}."),
        false => format!("{name}: The plugin in {plugin} is up to date."),
    };
    let next = match client {
        Some(_) => format!("  Restart any open {name} session, so that it loads the plugin."),
        None => paint(
            AMBER,
            format!(
                "  {name} was not found. memlamp starts to work once it is installed; a session that is open needs a restart."
            ),
        ),
    };
    [done, next]
}

fn download(here: &Here) -> Result<()> {
    let style = ProgressStyle::with_template("Embedding model {bar:30} {bytes}/{total_bytes} {eta}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let downloaded = model::download(&here.paths.models(), memlamp_endpoints::download, |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    Ok(downloaded?)
}
