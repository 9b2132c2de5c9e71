//! Timing a whole process, and summing up the times.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Milliseconds from starting the command to its exit, and what it printed.
pub fn time(command: &mut Command, input: &str) -> (f64, String) {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (start, mut output) = (Instant::now(), String::new());
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let status = child.wait().unwrap();
    let elapsed = start.elapsed().as_secs_f64() * 1e3;
    assert!(status.success(), "{command:?} failed");
    (elapsed, output)
}

/// Times by name, in the order in which the names first came.
#[derive(Default)]
pub struct Samples(Vec<(String, Vec<f64>)>);

impl Samples {
    pub fn add(&mut self, name: &str, value: f64) {
        match self.0.iter_mut().find(|(own, _)| own == name) {
            Some((_, values)) => values.push(value),
            None => self.0.push((name.to_owned(), vec![value])),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn values(&self, name: &str) -> &[f64] {
        self.0.iter().find(|(own, _)| own == name).map_or(&[], |(_, values)| values)
    }

    pub fn percentile(&self, name: &str, percent: usize) -> f64 {
        let mut values = self.values(name).to_vec();
        values.sort_by(f64::total_cmp);
        values[(values.len() * percent / 100).min(values.len() - 1)]
    }

    pub fn median(&self, name: &str) -> f64 {
        self.percentile(name, 50)
    }
}

/// Says so when a figure is over its target.
pub fn against(figure: f64, target: f64) -> String {
    if figure <= target { String::new() } else { format!(" MISSED ({target})") }
}
