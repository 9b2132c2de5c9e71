//! End-to-end tests, through the built programs. `tests/run.sh` builds those and installs what the tests need.

mod mcp;
mod model_download;
mod checks;
mod failures;
mod hooks;
mod keeping_less;
mod pause;
mod pause_property;
mod purge;
#[cfg(unix)]
mod band;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(unix)]
mod real_client;
#[cfg(target_os = "linux")]
mod whole_loop;
mod runs;
mod undo;
#[cfg(unix)]
mod faults;
mod memories;
mod moments;
mod settings;
