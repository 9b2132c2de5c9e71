//! The one call in which the drafter sees where its checks would have fired.

use std::fmt::Write;

use memlamp_core::memory::{Check, Document};

use super::{Example, Trials, Written};
use crate::{Model, Step, Writer, replies};

const EXAMPLES_SHOWN: usize = 8;
/// Of each file, in bytes. Its frontmatter and its rule come first.
const FILE_SHOWN: usize = 4_000;
const MOST_FILES: usize = 6;

/// Makes no call if there is nothing to show.
pub(super) fn revise<M: Model>(writer: Writer, files: &mut [Written], trials: &Trials, model: &mut M) {
    let has_news = |file: &&mut Written| file.new.checks.iter().any(|check| is_in_question(file, check, trials));
    let mut files: Vec<_> = files.iter_mut().filter(has_news).take(MOST_FILES).collect();
    if files.is_empty() {
        return;
    }
    let request: String = files.iter().map(|file| element(writer, file, trials)).collect();
    let Some(draft) = model.ask(Step::Revise, &request).ok().and_then(|reply| replies::draft(&reply).ok()) else {
        return;
    };
    for write in draft.write.unwrap_or_default() {
        if let Some(file) = files.iter_mut().find(|file| file.name.eq_ignore_ascii_case(&write.name)) {
            let mut revised = Document::parse(&writer.redactor.redact(&write.content)).checks();
            // The older checks of a rule that stands were not in question.
            let settled = file.new.checks.iter().filter(|check| file.earlier(check).is_some() && !file.is_reworded());
            revised.splice(..0, settled.cloned());
            file.new.checks = revised;
        }
    }
}

fn is_in_question(file: &Written, check: &Check, trials: &Trials) -> bool {
    match file.earlier(check) {
        Some(_) => file.is_reworded(),
        None => trials.get(&check.id).is_some_and(|trial| trial.hits > 0 || trial.refusal.is_some()),
    }
}

fn element(writer: Writer, file: &Written, trials: &Trials) -> String {
    // Nothing that is quoted can close one of the tags.
    let quoted = |text: &str| writer.redactor.redact(text).replace("</", "< /");
    let content = quoted(&file.document.render());
    let mut text =
        format!("<file name=\"{}\">\n{}\n</file>\n", file.name, &content[..content.floor_char_boundary(FILE_SHOWN)]);
    for check in file.new.checks.iter().filter(|check| is_in_question(file, check, trials)) {
        let _ = writeln!(text, "<check>\n{}", quoted(&check.text));
        match trials.get(&check.id).filter(|_| file.earlier(check).is_none()) {
            None => text.push_str("Older: it was written for the rule's earlier wording.\n"),
            Some(trial) => {
                let _ = writeln!(text, "It would have fired in {} of {} turns.", trial.hits, trial.turns);
                text.extend(trial.refusal.iter().map(|refusal| format!("Refused: {}.\n", quoted(refusal))));
                for Example { prompt, action } in trial.examples.iter().take(EXAMPLES_SHOWN) {
                    let _ = writeln!(text, "<hit>Asked: {}\nFired on: {}</hit>", quoted(prompt), quoted(action));
                }
            }
        }
        text.push_str("</check>\n");
    }
    text
}
