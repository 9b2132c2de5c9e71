//! Reads an export twice, so that its log is never all in memory: once to check it, and once for the rows.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use memlamp_core::{AtPath, project};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::archive::{Archive, FORMAT, Row};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Source {
    path: PathBuf,
    /// The text of a file that is small, is a pipe or is not UTF-8.
    text: Option<String>,
}

impl Source {
    pub fn in_memory(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text: Some(text) }
    }

    /// `None` unless the file is UTF-8 that begins like an export.
    pub fn on_disk(path: &Path) -> Result<Option<Self>> {
        let source = Self { path: path.to_owned(), text: None };
        let is_object = source.open()?.fill_buf().at(path)?.trim_ascii_start().starts_with(b"{");
        Ok(is_object.then_some(source))
    }

    pub fn name(&self) -> String {
        project::name_of(&self.path)
    }

    fn open(&self) -> Result<BufReader<Box<dyn Read + '_>>> {
        let bytes: Box<dyn Read> = match &self.text {
            Some(text) => Box::new(text.as_bytes()),
            None => Box::new(File::open(&self.path).at(&self.path)?),
        };
        let mut reader = BufReader::with_capacity(64 << 10, bytes);
        if reader.fill_buf().at(&self.path)?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        Ok(reader)
    }

    /// Checks the whole file, and returns all of it but the log's rows.
    pub fn check(&self) -> Result<Archive<RowCount>> {
        #[derive(Deserialize)]
        struct Header {
            memlamp_export: Option<u32>,
        }
        let name = self.name();
        let damaged = |error| anyhow!("{name} is not a whole export of memlamp, so nothing was imported: {error}");
        let archive = serde_json::from_reader::<_, Archive<RowCount>>(self.open()?);
        let format = match &archive {
            Ok(archive) => Some(archive.memlamp_export),
            Err(_) => serde_json::from_reader::<_, Header>(self.open()?).map_err(damaged)?.memlamp_export,
        };
        match format {
            Some(FORMAT) => archive.map_err(damaged),
            Some(other) => bail!("{name} is in export format {other}, and this memlamp reads {FORMAT}; upgrade it"),
            None => bail!("{name} is not an export of memlamp: it has no \"memlamp_export\" key"),
        }
    }

    /// Gives `each` every row, with the position of its project.
    pub fn each_row(&self, mut each: impl FnMut(usize, Row) -> Result<()>) -> Result<()> {
        let mut failure = None;
        let mut goes_on = |project, row| each(project, row).map_err(|error| failure = Some(error)).is_ok();
        let walk = Walk { level: Level::Archive, goes_on: &mut goes_on };
        let walked = walk.deserialize(&mut serde_json::Deserializer::from_reader(self.open()?));
        failure
            .map_or_else(|| walked.map_err(|error| anyhow!("{} changed while it was read: {error}", self.name())), Err)
    }
}

/// Stands in for a log whose rows have been checked and dropped.
pub struct RowCount(pub u64);

impl<'de> Deserialize<'de> for RowCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut count = 0;
        let mut goes_on = |_, _| {
            count += 1;
            true
        };
        Walk { level: Level::Log(0), goes_on: &mut goes_on }.deserialize(deserializer)?;
        Ok(Self(count))
    }
}

#[derive(Clone, Copy)]
enum Level {
    Archive,
    Projects,
    Project(usize),
    Log(usize),
}

/// Goes down to the rows, and passes over all else.
struct Walk<'a> {
    level: Level,
    goes_on: &'a mut dyn FnMut(usize, Row) -> bool,
}

impl Walk<'_> {
    fn at(&mut self, level: Level) -> Walk<'_> {
        Walk { level, goes_on: self.goes_on }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.level {
            Level::Archive | Level::Project(_) => deserializer.deserialize_map(self),
            Level::Projects | Level::Log(_) => deserializer.deserialize_seq(self),
        }
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if matches!(self.level, Level::Projects | Level::Log(_)) { "a list" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match (self.level, key.as_str()) {
                (Level::Archive, "projects") => map.next_value_seed(self.at(Level::Projects))?,
                (Level::Project(position), "log") => map.next_value_seed(self.at(Level::Log(position)))?,
                _ => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        if let Level::Log(project) = self.level {
            while let Some(row) = items.next_element()? {
                if !(self.goes_on)(project, row) {
                    return Err(de::Error::custom("stopped"));
                }
            }
            return Ok(());
        }
        let mut position = 0;
        while items.next_element_seed(self.at(Level::Project(position)))?.is_some() {
            position += 1;
        }
        Ok(())
    }
}
