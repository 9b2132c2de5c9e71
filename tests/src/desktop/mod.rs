//! A private desktop: an X server, a session bus, a window manager, a panel with a tray and a notification daemon.

mod lamp;
mod notifications;
mod screen;
mod window;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use futures_lite::future::block_on;
pub use lamp::{Colours, Lamp, MenuItem};
pub use notifications::Notification;
pub use window::Window;
use zbus::zvariant::DynamicType;

use crate::{Output, Sandbox, wait_for, wait_until};

const TRAY_HOST: &str = "org.kde.StatusNotifierWatcher";

/// A process with all that it started. They end when this is dropped.
pub struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.process_group(0).stdin(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|error| panic!("{:?} did not start: {error}", command.get_program())))
    }

    /// The process, and the first line that it prints.
    fn announcing(command: &mut Command) -> (Self, String) {
        let (mut process, mut line) = (Self::spawn(command.stdout(Stdio::piped())), String::new());
        BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{:?} ended at once", command.get_program());
        (process, line.trim().to_owned())
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn ends_well(&mut self) -> bool {
        wait_for("the process to end", || self.0.try_wait().unwrap()).success()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The id of a process that has ended may be another's by now. What it left goes with the X server.
        if !self.is_running() {
            return;
        }
        let group = format!("-{}", self.id());
        let _ = Command::new("kill").args(["-KILL", "--", &group]).stderr(Stdio::null()).status();
        let _ = self.0.wait();
    }
}

pub struct Desktop<'a> {
    pub sandbox: &'a Sandbox,
    folder: PathBuf,
    display: String,
    bus_address: String,
    bus: zbus::Connection,
    /// In the order of their start.
    processes: Vec<Process>,
}

impl<'a> Desktop<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        let mut desktop = Self::without_panel(sandbox);
        desktop.start_panel();
        desktop
    }

    pub fn without_panel(sandbox: &'a Sandbox) -> Self {
        let folder = sandbox.home.join("desktop");
        fs::create_dir_all(folder.join("services")).unwrap();
        let mut server = sandbox.command("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        server.arg("-fbdir").arg(&folder);
        let (server, number) = Process::announcing(server.stderr(Stdio::null()));

        // The panel's settings daemon is the one service that the bus may start, whatever else is installed.
        let service = "org.xfce.Xfconf.service";
        fs::copy(Path::new("/usr/share/dbus-1/services").join(service), folder.join("services").join(service)).unwrap();
        fs::write(folder.join("bus.conf"), include_str!("bus.conf")).unwrap();
        let mut daemon = sandbox.command("dbus-daemon");
        daemon.args(["--nofork", "--print-address", "--config-file"]).arg(folder.join("bus.conf"));
        let (daemon, bus_address) = Process::announcing(daemon.stderr(Stdio::null()));
        let bus = block_on(zbus::connection::Builder::address(&*bus_address).unwrap().build()).unwrap();

        let display = format!(":{number}");
        let mut desktop = Self { sandbox, folder, display, bus_address, bus, processes: vec![server, daemon] };
        desktop.start_service("openbox", &[]);
        fs::write(desktop.folder.join("dunstrc"), include_str!("dunstrc")).unwrap();
        desktop.start_service("dunst", &["-print", "-config", "dunstrc"]);
        wait_until("the notification daemon", || desktop.is_on_bus("org.freedesktop.Notifications"));
        wait_until("the window manager", || desktop.tool("xdotool", &["get_num_desktops"]).is_some());
        desktop
    }

    pub fn start_panel(&mut self) {
        let settings = self.sandbox.home.join(".config/xfce4/xfconf/xfce-perchannel-xml");
        fs::create_dir_all(&settings).unwrap();
        fs::write(settings.join("xfce4-panel.xml"), include_str!("panel.xml")).unwrap();
        self.start_service("xfce4-panel", &["--disable-wm-check"]);
        wait_until("the panel's tray", || self.is_on_bus(TRAY_HOST));
    }

    fn start_service(&mut self, program: &str, arguments: &[&str]) {
        let log = File::create(self.folder.join(format!("{program}.log"))).unwrap();
        let mut command = self.command(program);
        command.args(arguments).current_dir(&self.folder).stdout(log).stderr(Stdio::null());
        self.processes.push(Process::spawn(&mut command));
    }

    /// A command in the sandbox that sees this desktop.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("DISPLAY", &self.display).env("DBUS_SESSION_BUS_ADDRESS", &self.bus_address);
        command.env("XDG_RUNTIME_DIR", &self.folder).env("NO_AT_BRIDGE", "1").env("GSETTINGS_BACKEND", "memory");
        command
    }

    /// What a tool printed, if it succeeded.
    pub fn tool(&self, program: &str, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self.command(program).args(arguments).output().unwrap();
        output.status.success().then_some(output.stdout)
    }

    /// Real input, as `xdotool` words it.
    pub fn input(&self, words: &str) {
        self.tool("xdotool", &words.split(' ').collect::<Vec<_>>()).expect("xdotool failed");
    }

    pub fn launch(&self, arguments: &[&str]) -> Process {
        Process::spawn(self.command(crate::program("memlamp-tray")).args(arguments))
    }

    /// The X ids of memlamp's windows.
    pub fn windows(&self) -> Vec<String> {
        self.find_windows("--name", "^memlamp$")
    }

    /// The search fails with a complaint if any window closes while it looks, and silently if it finds none.
    fn find_windows(&self, property: &str, pattern: &str) -> Vec<String> {
        let search = || Output::of(self.command("xdotool").args(["search", "--onlyvisible", property, pattern]), b"");
        let found = wait_for("the list of windows", || Some(search()).filter(|found| found.errors.is_empty()));
        found.out.lines().map(str::to_owned).collect()
    }

    /// Waits for the green lamp in the window's sidebar, which is drawn once the page has heard from the worker.
    pub fn wait_for_window(&self) {
        wait_until("the window's page", || self.count_pixels(140..340, 60..220, lamp::GREEN, 8) > 300);
    }

    pub fn focus_window(&self) {
        self.input(&format!("windowactivate --sync {}", wait_for("the window", || self.windows().pop())));
    }

    /// Closes the window as its close button does.
    pub fn close_window(&self) {
        self.focus_window();
        // A busy window manager can miss the keys.
        wait_until("the window to close", || {
            let Some(window) = self.windows().pop() else { return true };
            self.tool("xdotool", &["windowactivate", &window, "key", "alt+F4", "sleep", "0.3"]);
            false
        });
        let lock = File::open(self.sandbox.data.join("run/window.lock")).unwrap();
        wait_until("the window's process to end", || lock.try_lock().is_ok());
        lock.unlock().unwrap();
    }

    fn call<Body>(&self, name: &str, path: &str, method: &str, body: &Body) -> Option<zbus::message::Body>
    where
        Body: serde::Serialize + DynamicType,
    {
        let (interface, member) = method.rsplit_once('.')?;
        Some(block_on(self.bus.call_method(Some(name), path, Some(interface), member, body)).ok()?.body())
    }

    fn is_on_bus(&self, name: &str) -> bool {
        let reply = self.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner", &name);
        reply.is_some_and(|body| body.deserialize().unwrap_or(false))
    }
}

impl Drop for Desktop<'_> {
    fn drop(&mut self) {
        self.processes.drain(1..).rev().for_each(drop);
        // Asked politely, the X server removes its socket, which is outside the sandbox.
        let _ = Command::new("kill").arg(self.processes[0].id().to_string()).status();
        let _ = self.processes[0].0.wait();
    }
}
