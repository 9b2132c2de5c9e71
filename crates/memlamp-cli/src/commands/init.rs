//! `memlamp init`.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use memlamp_recall::model;
use memlamp_worker::setup;
use serde_json::json;

use crate::here::Here;
use crate::style::{AMBER, paint};

#[derive(clap::Args)]
pub struct Init {
    /// Write the plugin afresh, and check the embedding model against its checksums
    #[arg(long)]
    force: bool,
    /// Do not download the embedding model. Recall then goes by keywords alone
    #[arg(long)]
    no_model: bool,
}

pub fn run(here: &Here, arguments: &Init) -> Result<String> {
    let connected = setup::connect(&here.paths, arguments.force)?;
    let models = here.paths.models();
    let is_sound = model::is_installed(&models) && (!arguments.force || model::verify(&models).is_ok());
    let download_error = (!arguments.no_model && !is_sound).then(|| download(here).err()).flatten();

    let plugin = connected.plugin.display();
    let mut lines = vec![match connected.changed {
        true => format!("Installed the plugin in {plugin}."),
        false => format!("The plugin in {plugin} is up to date."),
    }];
    lines.push(match &download_error {
        Some(error) => paint(AMBER, format!(
            "The embedding model could not be downloaded ({error}). Recall goes by keywords until `memlamp init` gets it."
        )),
        None if model::is_installed(&models) => "The embedding model is in place.".to_owned(),
        None => "Without the embedding model, recall goes by keywords alone.".to_owned(),
    });
    lines.push(match connected.client {
        Some(_) => "Restart any open Claude Code session, so that it loads the plugin.".to_owned(),
        None => paint(AMBER, "Claude Code was not found. memlamp starts to work once it is installed; a session that is open needs a restart."),
    });
    let report = json!({
        "plugin": connected.plugin,
        "changed": connected.changed,
        "client": connected.client,
        "model": model::is_installed(&models),
        "model_error": download_error.map(|error| error.to_string()),
    });
    here.show(&report, |_| lines.join("\n"))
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
