//! What the system tells of a host's process.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Process {
    /// Its number and when it started, which no other process shares.
    pub identity: String,
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    /// The names of the variables that it was started with and that are not empty. Their values are not kept.
    pub variables: Vec<String>,
    parent: Option<u32>,
}

/// A shell or two may stand between a host and its hook.
const MOST_BETWEEN: usize = 2;

fn name_if_set(variable: &[u8]) -> Option<String> {
    let equals = variable.iter().position(|byte| *byte == b'=').filter(|at| at + 1 < variable.len())?;
    Some(String::from_utf8_lossy(&variable[..equals]).into_owned())
}

impl Process {
    #[cfg(target_os = "linux")]
    pub fn find(pid: u32) -> Option<Self> {
        let read = |name: &str| std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        // The parent is the 4th field and the start the 22nd. The second is a name in brackets that may hold anything.
        let stat = String::from_utf8_lossy(&read("stat")).into_owned();
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (parent, started) = (fields.nth(1)?.parse().ok(), fields.nth(17)?);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Some(Self {
            identity: format!("{pid}@{started}"),
            program: std::fs::read_link(format!("/proc/{pid}/exe")).ok(),
            arguments: read("cmdline").split(|byte| *byte == 0).map(text).collect(),
            variables: read("environ").split(|byte| *byte == 0).filter_map(name_if_set).collect(),
            parent,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn find(pid: u32) -> Option<Self> {
        use sysinfo::UpdateKind::Always;

        let wanted = sysinfo::ProcessRefreshKind::nothing().with_exe(Always).with_cmd(Always).with_environ(Always);
        look_at(pid, wanted, |process| Self {
            identity: format!("{pid}@{}", process.start_time()),
            program: process.exe().map(PathBuf::from),
            arguments: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            variables: process.environ().iter().filter_map(|entry| name_if_set(entry.as_encoded_bytes())).collect(),
            parent: process.parent().map(|pid| pid.as_u32()),
        })
    }

    /// The one that started this program.
    pub fn parent() -> Option<Self> {
        #[cfg(unix)]
        let pid = std::os::unix::process::parent_id();
        #[cfg(not(unix))]
        let pid = look_at(std::process::id(), sysinfo::ProcessRefreshKind::nothing(), |own| own.parent())??.as_u32();
        Self::find(pid)
    }

    /// The nearest of the processes behind this program that runs a program which `is_wanted`.
    pub fn behind(is_wanted: impl Fn(&Path) -> bool) -> Option<Self> {
        let ancestors = std::iter::successors(Self::parent(), |process| Self::find(process.parent?));
        ancestors.take(1 + MOST_BETWEEN).find(|process| process.program.as_deref().is_some_and(&is_wanted))
    }

    /// The value that a process was started with, unless that was empty.
    pub fn variable(pid: u32, name: &str) -> Option<String> {
        let value = |entry: &[u8]| {
            let value = entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            (!value.is_empty()).then(|| String::from_utf8_lossy(value).into_owned())
        };
        #[cfg(target_os = "linux")]
        return std::fs::read(format!("/proc/{pid}/environ")).ok()?.split(|byte| *byte == 0).find_map(value);
        #[cfg(not(target_os = "linux"))]
        look_at(pid, sysinfo::ProcessRefreshKind::nothing().with_environ(sysinfo::UpdateKind::Always), |process| {
            process.environ().iter().find_map(|entry| value(entry.as_encoded_bytes()))
        })?
    }

    /// The last value of an option such as `--settings`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let (mut words, mut value) = (self.arguments.iter().take_while(|word| *word != "--"), None);
        while let Some(word) = words.next() {
            match word.strip_prefix(name) {
                Some("") => value = words.next().map(String::as_str),
                Some(rest) => value = rest.strip_prefix('=').or(value),
                None => {}
            }
        }
        value
    }
}

#[cfg(not(target_os = "linux"))]
fn look_at<T>(pid: u32, wanted: sysinfo::ProcessRefreshKind, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (pid, mut system) = (sysinfo::Pid::from_u32(pid), sysinfo::System::new().ok()?);
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(read)
}
