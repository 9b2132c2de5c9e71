//! The settings, and the patterns that are compiled for as long as they are in use.

use std::sync::Arc;

use memlamp_core::paths::Paths;
use memlamp_core::redact::Redactor;
use memlamp_core::settings::{SettingsFile, SettingsProblem};
use memlamp_folders::Stamp;
use memlamp_writer::{Signals, Writer};
use parking_lot::Mutex;

pub(crate) struct Configuration {
    pub file: SettingsFile,
    pub redactor: Redactor,
    pub signals: Signals,
    /// Of `config.toml` when it was read.
    pub stamp: Option<Stamp>,
}

impl Configuration {
    fn new(mut file: SettingsFile, stamp: Option<Stamp>) -> Arc<Self> {
        let redactor = Redactor::new(&file.general.patterns.0);
        let message = "config.toml: privacy.patterns has one that is too large, so all text is redacted".to_owned();
        let problem = SettingsProblem { message, endangers_privacy: false, endangers_log: false };
        if redactor.hides_everything() && !file.problems.contains(&problem) {
            file.problems.push(problem);
        }
        Arc::new(Self { redactor, signals: Signals::default(), file, stamp })
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { redactor: &self.redactor, signals: &self.signals }
    }
}

#[derive(Default)]
pub(super) struct ConfigurationCache(Mutex<Option<Arc<Configuration>>>);

impl ConfigurationCache {
    pub fn current(&self, paths: &Paths) -> Arc<Configuration> {
        let stamp = std::fs::metadata(paths.settings()).ok().as_ref().map(Stamp::of);
        let mut cached = self.0.lock();
        match &*cached {
            Some(configuration) if configuration.stamp == stamp => configuration.clone(),
            _ => cached.insert(Configuration::new(SettingsFile::load(paths), stamp)).clone(),
        }
    }

    pub fn release_patterns(&self) {
        if let Some(configuration) = &mut *self.0.lock() {
            *configuration = Configuration::new(configuration.file.clone(), configuration.stamp);
        }
    }
}
