//! End-to-end tests, through the built programs. `tests/run.sh` builds those and installs what the tests need.

#[cfg(unix)]
mod accounts;
mod agent;
mod background;
#[cfg(unix)]
mod band;
mod checks;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(unix)]
mod dialogs;
mod doctor;
mod failures;
#[cfg(unix)]
mod faults;
#[cfg(target_os = "linux")]
mod first_steps;
mod folders;
#[cfg(unix)]
mod forks;
mod global;
mod hooks;
#[cfg(unix)]
mod hosts;
#[cfg(unix)]
mod identity;
mod keeping_less;
mod limits;
#[cfg(unix)]
mod live_session;
mod mcp;
mod memories;
mod memory_folders;
mod model_download;
mod moments;
mod moving;
#[cfg(unix)]
mod old_data;
mod own_text;
mod pause;
mod pause_property;
#[cfg(unix)]
mod plugin_off;
#[cfg(unix)]
mod policy;
mod purge;
#[cfg(unix)]
mod purge_property;
#[cfg(unix)]
mod real_client;
mod recall;
#[cfg(unix)]
mod recovery;
mod runs;
mod secrets;
mod settings;
mod setup;
mod stops;
mod suggestions;
mod undo;
#[cfg(target_os = "linux")]
mod whole_loop;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_installer;
