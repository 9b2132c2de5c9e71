//! What the system tells of a host's process.

use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Process {
    /// Its number and when it started, which no other process shares.
    pub identity: String,
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    /// The names of the variables that it was started with and that are not empty. Their values are not kept.
    pub variables: Vec<String>,
}

fn name_if_set(variable: &[u8]) -> Option<String> {
    let equals = variable.iter().position(|byte| *byte == b'=').filter(|at| at + 1 < variable.len())?;
    Some(String::from_utf8_lossy(&variable[..equals]).into_owned())
}

impl Process {
    #[cfg(target_os = "linux")]
    pub fn find(pid: u32) -> Option<Self> {
        let read = |name: &str| std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        // The start is the 22nd field, and the second is a name in brackets that may hold anything.
        let stat = String::from_utf8_lossy(&read("stat")).into_owned();
        let started = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Some(Self {
            identity: format!("{pid}@{started}"),
            program: std::fs::read_link(format!("/proc/{pid}/exe")).ok(),
            arguments: read("cmdline").split(|byte| *byte == 0).map(text).collect(),
            variables: read("environ").split(|byte| *byte == 0).filter_map(name_if_set).collect(),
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
