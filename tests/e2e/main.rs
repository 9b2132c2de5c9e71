//! End-to-end tests, through the built programs. `tests/run.sh` builds those and installs what the tests need.

mod checks;
mod failures;
#[cfg(unix)]
mod faults;
mod hooks;
mod keeping_less;
mod mcp;
mod memories;
mod model_download;
mod moments;
mod pause;
mod pause_property;
mod purge;
#[cfg(unix)]
mod band;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(unix)]
mod doctor;
mod mcp;
mod model_download;
mod moving;
#[cfg(unix)]
mod real_client;
mod setup;
#[cfg(target_os = "linux")]
mod whole_loop;
mod runs;
mod settings;
mod undo;
#[cfg(windows)]
mod windows;
