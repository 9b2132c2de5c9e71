//! The real window, driven through WebKit's own WebDriver. Elements are found as a user finds them: by role and name.

use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Desktop, Process};
use crate::{wait_for, wait_until};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
/// The first control in `scope` whose accessible name or text begins with `name`. An open dialog hides the rest.
const FIND: &str = "const [scope, name] = arguments;
    const controls = (document.querySelector('dialog[open]') ?? document).querySelectorAll(scope);
    const names = (control) => [control.ariaLabel, control.labels?.[0]?.textContent, control.textContent];
    const found = [...controls].find((control) => names(control).some((own) => own?.trim().startsWith(name)));
    found?.scrollIntoView({ block: 'center' });
    return found ?? null;";

pub struct Window {
    agent: ureq::Agent,
    session: String,
    _driver: Process,
}

impl Desktop<'_> {
    pub fn open_window(&self, page: &str) -> Window {
        self.open_window_with(page, &[])
    }

    pub fn open_window_with(&self, page: &str, variables: &[(&str, &str)]) -> Window {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = self.command("WebKitWebDriver");
        command.arg(format!("--port={port}")).env("TAURI_WEBVIEW_AUTOMATION", "true").envs(variables.iter().copied());
        let driver = Process::spawn(command.stderr(Stdio::null()));
        let session = format!("http://127.0.0.1:{port}/session");
        wait_until("WebKitWebDriver", || agent.get(format!("http://127.0.0.1:{port}/status")).call().is_ok());

        let mut window = Window { agent, session, _driver: driver };
        let program = json!({"binary": crate::program("memlamp-tray"), "args": ["--window", page]});
        let opened = window.send("", json!({"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": program}}}));
        window.session = format!("{}/{}", window.session, opened.unwrap()["sessionId"].as_str().unwrap());
        wait_until("the page", || {
            window.try_script("return !!document.querySelector('h1')", json!([])) == Ok(json!(true))
        });
        window
    }
}

impl Window {
    fn send(&self, path: &str, body: Value) -> Result<Value, String> {
        let response = self.agent.post(format!("{}{path}", self.session)).send(body.to_string());
        let mut response = response.map_err(|error| error.to_string())?;
        let text = response.body_mut().read_to_string().map_err(|error| error.to_string())?;
        let value = serde_json::from_str::<Value>(&text).unwrap()["value"].take();
        if response.status().is_success() { Ok(value) } else { Err(value.to_string()) }
    }

    fn try_script(&self, script: &str, arguments: Value) -> Result<Value, String> {
        self.send("/execute/sync", json!({"script": script, "args": arguments}))
    }

    /// The body of a function. A promise that it returns is awaited.
    pub fn script(&self, script: &str) -> Value {
        self.try_script(script, json!([])).unwrap()
    }

    /// The visible text of each element that `selector` matches.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.innerText)";
        serde_json::from_value(self.try_script(script, json!([selector])).unwrap()).unwrap()
    }

    pub fn has(&self, selector: &str, text: &str) -> bool {
        self.texts(selector).iter().any(|own| own.contains(text))
    }

    pub fn shows(&self, selector: &str, text: &str) {
        wait_until(&format!("{selector} to show {text:?}"), || self.has(selector, text));
    }

    pub fn shows_count(&self, selector: &str, count: usize) {
        wait_until(&format!("{count} of {selector}"), || self.texts(selector).len() == count);
    }

    /// A live page may replace an element between finding it and using it, so both are tried again.
    fn act(&self, scope: &str, name: &str, action: &str, body: Value) {
        wait_for(&format!("{scope} named {name:?}"), || {
            let element = self.try_script(FIND, json!([scope, name])).unwrap();
            self.send(&format!("/element/{}/{action}", element[ELEMENT].as_str()?), body.clone()).ok()
        });
    }

    pub fn press(&self, name: &str) {
        self.click("button", name);
    }

    pub fn click(&self, scope: &str, name: &str) {
        self.act(scope, name, "click", json!({}));
    }

    pub fn select(&self, list: &str, option: &str) {
        self.click(&format!("select[aria-label='{list}'] option"), option);
    }

    /// Types over what the field holds.
    pub fn fill(&self, name: &str, text: &str) {
        let (select_all, backspace) = ("\u{E009}a", "\u{E003}");
        for keys in [select_all, &format!("{backspace}{text}")] {
            self.act("input, textarea", name, "value", json!({"text": keys}));
        }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("The window said: {:?}", self.try_script("return document.body.innerText", json!([])));
        }
    }
}
