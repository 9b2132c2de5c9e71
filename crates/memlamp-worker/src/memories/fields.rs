//! Sets a memory's fields. What a person wrote is saved as it is, and what an agent wrote is redacted.

use std::collections::HashSet;

use memlamp_core::memory::{self, Check, Document, Priority, scope};
use memlamp_core::redact::Redactor;
use memlamp_core::{limits, text};
use memlamp_ipc::MemoryFields;

use crate::{Result, refuse};

const WHY: &str = "**Why:**";
const LONGEST_TAG: usize = 60;

pub(super) struct FieldWriter<'a> {
    pub redactor: &'a Redactor,
    pub is_agent: bool,
}

impl FieldWriter<'_> {
    pub fn apply(&self, fields: &MemoryFields, document: &mut Document) -> Result<()> {
        if let Some(text) = &fields.text {
            self.set_text(text, document)?;
        }
        if let Some(description) = fields.description.as_deref().map(|text| self.written(text)) {
            document.set_text("description", Some(description.trim()).filter(|text| !text.is_empty()));
        }
        if let Some(why) = fields.why.as_deref().map(|why| self.written(why)).filter(|why| !why.trim().is_empty()) {
            let (fact, old) = document.body().split_once(WHY).unwrap_or((document.body(), ""));
            let end = [old.find("**How"), old.find("\n\n")].into_iter().flatten().min().unwrap_or(old.len());
            let rest = old[end..].strip_prefix('\n').unwrap_or(&old[end..]);
            document.set_body(&format!("{}\n\n{WHY} {}\n{rest}", fact.trim(), why.trim()));
        }
        if let Some(layer) = fields.layer {
            if document.text("type").is_none_or(|kind| kind != "reference" || layer.is_rule()) {
                document.set_text("type", Some(layer.client_type()));
            }
            document.set_text("layer", Some(&layer.to_string()));
        }
        if let Some(globs) = &fields.scope {
            document.set_list("scope", &scope::checked(globs)?);
        }
        if let Some(tags) = &fields.tags {
            let tags = tags.iter().map(|tag| text::one_line(&self.written(tag), LONGEST_TAG));
            document.set_list("tags", &tags.filter(|tag| !tag.is_empty()).collect::<Vec<_>>());
        }
        if let Some(priority) = fields.priority {
            document.set_text("priority", (priority == Priority::Always).then_some("always"));
        }
        if let Some(texts) = &fields.checks {
            self.set_checks(texts, document)?;
        }
        Ok(())
    }

    /// A check that the memory has already may stay as it is, even with a problem.
    fn set_checks(&self, texts: &[String], document: &mut Document) -> Result<()> {
        let (present, mut checks) = (document.checks(), Vec::<Check>::new());
        for text in texts.iter().filter(|text| !text.trim().is_empty()) {
            let kept = present.iter().find(|check| check.text == *text);
            // Redacting a pattern would change what it means.
            if kept.is_none() && self.is_agent && self.redactor.finds_secret(text) {
                return refuse("a check seems to hold a secret, so nothing was saved");
            }
            for check in kept.map_or_else(|| Check::parse(text), |kept| Ok(vec![kept.clone()]))? {
                if !checks.contains(&check) {
                    checks.push(check);
                }
            }
        }
        Ok(document.set_checks(&checks)?)
    }

    fn written(&self, text: &str) -> String {
        if self.is_agent { self.redactor.redact(text).into_owned() } else { text.to_owned() }
    }

    fn set_text(&self, text: &str, document: &mut Document) -> Result<()> {
        if text.len() > limits::MEMORY_FILE {
            return refuse(format!("the text is over the limit of {} MB for a memory", limits::MEMORY_FILE >> 20));
        }
        let text = if self.is_agent { self.redacted_but_for(text, document.body()) } else { text.to_owned() };
        let (text, old) = (text.trim(), document.body().to_owned());
        if text.is_empty() {
            return refuse("there is nothing to remember: the text is empty");
        }
        // A description that was made from the text follows it. One that was written by itself stays.
        let was_made =
            |description: String| description == memory::describe(&old) || description == self.describe(&old);
        if document.text("description").is_none_or(was_made) {
            document.set_text("description", Some(self.describe(text).as_str()).filter(|text| !text.is_empty()));
        }
        if text != old.trim() {
            document.set_body(text);
        }
        Ok(())
    }

    /// A description is cut from its text and copied to the index, and half a secret would no longer be recognised.
    pub fn describe(&self, text: &str) -> String {
        memory::describe(&self.redactor.redact(text))
    }

    /// The lines that the agent kept from the memory's earlier text are still their author's.
    fn redacted_but_for(&self, text: &str, earlier: &str) -> String {
        let earlier: HashSet<&str> = earlier.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let is_kept = |line: &str| earlier.contains(line.trim());
        let runs = lines.chunk_by(|one, next| is_kept(one) == is_kept(next));
        runs.map(|run| if is_kept(run[0]) { run.concat() } else { self.written(&run.concat()) }).collect()
    }
}
