//! Whether the client will run our hooks, as far as its files can tell.
//!
//! The rules are those of the client version that the tests run. Policy that reaches it from a server, the registry or
//! a device profile is in no file, and is not seen here.

use std::fs;
use std::path::{Path, PathBuf};

use memlamp_core::project::Checkout;
use memlamp_core::{file_read, limits, text};
use serde_json::Value;

use crate::PluginProblem;
use crate::claude_code::{client_settings, plugin};

/// The client's name for a plugin in its `skills` folder.
const PLUGIN_ID: &str = "memlamp@skills-dir";
const MANAGED_FILE: &str = "managed-settings.json";
const MANAGED_PARTS: &str = "managed-settings.d";
const MANAGED_FOLDER: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};
/// Either starts the client without plugins.
const BARE_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"];

/// Why the client runs none of our hooks in a session that is launched in `folder`, or with `None`, outside any project.
pub fn problem(config_dir: &Path, folder: Option<&Path>) -> Option<PluginProblem> {
    if !plugin::is_installed(config_dir) {
        return Some(PluginProblem::missing(config_dir, "Run `memlamp init`."));
    }
    Layers::read(Path::new(MANAGED_FOLDER), config_dir, folder).problem()
}

/// The folders to watch, each without its subfolders, to hear of a change to [`problem`]. Where one is missing, its
/// parent stands in.
pub fn watched_folders(config_dir: &Path, folder: Option<&Path>) -> Vec<PathBuf> {
    let managed = Path::new(MANAGED_FOLDER);
    let mut folders = vec![managed.to_owned(), managed.join(MANAGED_PARTS)];
    folders.extend(plugin::folder(config_dir).join("hooks").ancestors().take(4).map(Path::to_owned));
    folders.extend(folder.map(|folder| folder.join(".claude")));
    for folder in folders.iter_mut().filter(|folder| !folder.is_dir()) {
        folder.pop();
    }
    folders
}

/// Whether a change to this path may switch our hooks on or off.
pub fn depends_on(path: &Path) -> bool {
    let names = ["settings.json", "settings.local.json", ".claude", "skills", "memlamp", "hooks", "hooks.json"];
    path.starts_with(MANAGED_FOLDER) || names.iter().any(|name| path.ends_with(name))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scope {
    Managed,
    Local,
    Project,
    User,
}

struct Layer {
    scope: Scope,
    file: PathBuf,
    settings: Value,
}

impl Layer {
    /// `finding` is followed by the file's name, and `change` is what puts it right.
    fn problem(&self, finding: &str, change: &str) -> PluginProblem {
        let who = if self.scope == Scope::Managed { "Ask your administrator to" } else { "Edit that file to" };
        PluginProblem {
            message: format!("{finding} in {}, so nothing is recorded or recalled", self.file.display()),
            remedy: format!("{who} {change}, then restart Claude Code."),
        }
    }

    fn lists_skills_folder(&self, key: &str) -> bool {
        self.settings[key].as_array().is_some_and(|sources| sources.iter().any(|own| own["source"] == "skills-dir"))
    }
}

/// The settings files, the one that wins first.
pub(super) struct Layers(Vec<Layer>);

impl Layers {
    /// For a session that is launched in `folder`.
    pub(super) fn of(config_dir: &Path, folder: &Path) -> Self {
        Self::read(Path::new(MANAGED_FOLDER), config_dir, Some(folder))
    }

    /// The value that holds, and its file.
    pub(super) fn find<T>(&self, value: impl Fn(&Value) -> Option<T>) -> Option<(T, &Path)> {
        self.0.iter().find_map(|layer| Some((value(&layer.settings)?, &*layer.file)))
    }

    fn read(managed: &Path, config_dir: &Path, folder: Option<&Path>) -> Self {
        let parts = fs::read_dir(managed.join(MANAGED_PARTS)).into_iter().flatten().flatten();
        let parts = parts.filter(|part| !part.file_name().to_string_lossy().starts_with('.')).map(|part| part.path());
        let mut parts: Vec<_> = parts.filter(|part| part.extension().is_some_and(|kind| kind == "json")).collect();
        parts.sort();
        let mut files: Vec<_> = parts.into_iter().rev().map(|part| (Scope::Managed, part)).collect();
        files.push((Scope::Managed, managed.join(MANAGED_FILE)));
        let user_file = client_settings::user_file(config_dir);
        if let Some(folder) = folder {
            // The main checkout's local file holds in its subfolders and worktrees too. The project's file does not.
            let [main_local, _] = client_settings::project_files(&Checkout::containing(folder).root);
            let [local, project] = client_settings::project_files(folder);
            files.extend([(Scope::Local, main_local), (Scope::Local, local)]);
            if project != user_file {
                files.push((Scope::Project, project));
            }
        }
        files.push((Scope::User, user_file));

        let mut layers = Vec::new();
        for (scope, file) in files {
            let bytes = file_read::whole(&file, limits::SETTINGS_FILE).unwrap_or_default();
            // The client passes over a file that is not strict JSON.
            if let Ok(settings) = serde_json::from_str(&text::decode(&bytes)) {
                layers.push(Layer { scope, file, settings });
            }
        }
        Self(layers)
    }

    fn problem(&self) -> Option<PluginProblem> {
        self.blocked_by_policy()
            .or_else(|| self.plugin_disabled())
            .or_else(|| self.hooks_disabled())
            .or_else(|| self.started_bare())
    }

    fn managed(&self) -> impl Iterator<Item = &Layer> {
        self.0.iter().filter(|layer| layer.scope == Scope::Managed)
    }

    /// The managed file whose value of `key` holds.
    fn policy(&self, key: &str) -> Option<&Layer> {
        self.managed().find(|layer| !layer.settings[key].is_null())
    }

    /// Lists in several managed files add up, and for any other value the last file wins.
    fn blocked_by_policy(&self) -> Option<PluginProblem> {
        let blocked = |layer: &Layer, key: &str, change: &str| {
            Some(layer.problem(&format!("The plugin is blocked by {key}"), change))
        };
        let key = "allowManagedHooksOnly";
        if let Some(layer) = self.policy(key).filter(|layer| layer.settings[key] == true) {
            return blocked(layer, key, "remove that setting");
        }
        let key = "strictPluginOnlyCustomization";
        let locks = |value: &Value| *value == true || value.as_array().is_some_and(|locked| !locked.is_empty());
        if let Some(layer) = self.policy(key).filter(|layer| locks(&layer.settings[key])) {
            return blocked(layer, key, "remove that setting");
        }
        for key in ["strictKnownMarketplaces", "allowedMarketplaces"] {
            if let Some(layer) = self.policy(key)
                && !self.managed().any(|layer| layer.lists_skills_folder(key))
            {
                return blocked(layer, key, r#"add {"source": "skills-dir"} to that list"#);
            }
        }
        let key = "blockedMarketplaces";
        if let Some(layer) = self.managed().find(|layer| layer.lists_skills_folder(key)) {
            return blocked(layer, key, "take skills-dir off that list");
        }
        // A name that policy mentions, even to enable it, is reserved for a plugin that policy installs.
        let key = "enabledPlugins";
        let is_reserved = |layer: &&Layer| {
            layer.settings[key].as_object().is_some_and(|plugins| plugins.keys().any(|id| id.starts_with("memlamp@")))
        };
        blocked(self.managed().find(is_reserved)?, key, "take memlamp off that list")
    }

    fn plugin_disabled(&self) -> Option<PluginProblem> {
        let is_enabled = |layer: &Layer| layer.settings["enabledPlugins"][PLUGIN_ID].as_bool();
        let layer = self.0.iter().find(|layer| is_enabled(layer).is_some())?;
        if is_enabled(layer)? {
            return None;
        }
        let project = layer.file.ancestors().nth(2).unwrap_or(&layer.file).display();
        let command = match layer.scope {
            Scope::Local | Scope::Project => format!("`claude plugin enable {PLUGIN_ID} --scope local` in {project}"),
            Scope::Managed | Scope::User => format!("`claude plugin enable {PLUGIN_ID} --scope user`"),
        };
        let remedy = format!("Run {command}, then restart Claude Code.");
        Some(PluginProblem { remedy, ..layer.problem("The plugin is disabled", "") })
    }

    fn hooks_disabled(&self) -> Option<PluginProblem> {
        for layer in &self.0 {
            match layer.settings["disableAllHooks"].as_bool() {
                Some(true) => return Some(layer.problem("disableAllHooks is true", "remove that setting")),
                // A repository's shared file may switch hooks off, but not on.
                Some(false) if layer.scope != Scope::Project => return None,
                _ => {}
            }
        }
        None
    }

    /// A repository's files cannot set these variables.
    fn started_bare(&self) -> Option<PluginProblem> {
        for name in BARE_VARIABLES {
            let mut layers = self.0.iter().filter(|layer| matches!(layer.scope, Scope::Managed | Scope::User));
            let Some(layer) = layers.find(|layer| !layer.settings["env"][name].is_null()) else { continue };
            let value = layer.settings["env"][name].to_string().to_lowercase();
            if ["1", "true", "yes", "on"].contains(&value.trim_matches('"')) {
                return Some(layer.problem(&format!("{name} is set"), "remove that variable"));
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The problem with these managed files, the first of them the main one.
    fn under_policy(files: &[Value]) -> Option<PluginProblem> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join(MANAGED_PARTS)).unwrap();
        for (index, settings) in files.iter().enumerate() {
            let name = if index == 0 { MANAGED_FILE.to_owned() } else { format!("{MANAGED_PARTS}/{index}.json") };
            fs::write(folder.path().join(name), settings.to_string()).unwrap();
        }
        Layers::read(folder.path(), &folder.path().join("config"), None).problem()
    }

    #[test]
    fn a_policy_that_blocks_the_plugin_is_named() {
        let (skills, other) = (json!({"source": "skills-dir"}), json!({"source": "github", "repo": "a/b"}));
        for (key, value) in [
            ("disableAllHooks", json!(true)),
            ("allowManagedHooksOnly", json!(true)),
            ("strictPluginOnlyCustomization", json!(true)),
            ("strictPluginOnlyCustomization", json!(["mcp"])),
            ("strictKnownMarketplaces", json!([])),
            ("strictKnownMarketplaces", json!([other])),
            ("allowedMarketplaces", json!([other])),
            ("blockedMarketplaces", json!([other, skills])),
            ("enabledPlugins", json!({PLUGIN_ID: true})),
        ] {
            for files in [vec![json!({key: value})], vec![json!({}), json!({key: value})]] {
                let problem = under_policy(&files).expect(key);
                assert!(problem.message.contains(key) && problem.remedy.contains("administrator"), "{problem:?}");
            }
        }
    }

    #[test]
    fn a_policy_that_lets_the_plugin_run_is_no_problem() {
        let (skills, other) = (json!({"source": "skills-dir"}), json!({"source": "github", "repo": "a/b"}));
        for files in [
            vec![json!({"strictKnownMarketplaces": [other, skills], "blockedMarketplaces": [other]})],
            vec![json!({"strictKnownMarketplaces": [skills]}), json!({"strictKnownMarketplaces": [other]})],
            vec![json!({"allowManagedHooksOnly": true}), json!({"allowManagedHooksOnly": false})],
            vec![json!({"enabledPlugins": {"other@shop": false}, "strictPluginOnlyCustomization": false})],
            vec![json!([])],
        ] {
            assert_eq!(under_policy(&files), None, "{files:?}");
        }
    }
}
