//! What one check means: whether it fires on an action, given the session's history.

use memlamp_core::call::{CallDetail, Step};
use memlamp_core::memory::{Check, Trigger};

use crate::action::Action;
use crate::history::{History, Serial};
use crate::search::{Answer, Fit, Globs, Pattern, Searcher, Trigrams, Undecided};

/// The text on which a check fired: a command, an added line, a file's name, a tool's text or the answer.
pub(crate) type Firing<'a> = Result<Option<&'a str>, Undecided>;

/// A check that is ready to be evaluated.
#[derive(Debug)]
pub(crate) struct Rule {
    on: Trigger,
    pattern: Option<Pattern>,
    unless: Option<Pattern>,
    /// Every file of the project, if the check has no `path`.
    path: Globs,
    has_path: bool,
    unless_ran: Option<Pattern>,
    unless_edited: Option<Globs>,
    unless_asked: Option<Pattern>,
    pub needs_history: bool,
}

/// The session's history, and the steps of this call that come before the one in question.
#[derive(Clone, Copy)]
struct Past<'a> {
    history: &'a History,
    earlier: &'a [Step],
}

impl Rule {
    /// `None` if the check has a problem.
    pub fn new(check: &Check) -> Option<Self> {
        let on = check.on.filter(|_| check.problem.is_none())?;
        let fit = if matches!(on, Trigger::Command | Trigger::Tool) { Fit::Start } else { Fit::Anywhere };
        let mut is_valid = true;
        let mut read = |source: &Option<String>, parse: &dyn Fn(&str) -> Option<Pattern>| {
            let pattern = parse(source.as_deref()?);
            is_valid &= pattern.is_some();
            pattern
        };
        let rule = Self {
            on,
            pattern: read(&check.pattern, &|source| Pattern::new(source, fit)),
            unless: read(&check.unless, &|source| Pattern::new(source, Fit::Anywhere)),
            path: Globs::new(&check.path),
            has_path: !check.path.is_empty(),
            unless_ran: read(&check.unless_ran, &|source| Pattern::new(source, Fit::Start)),
            unless_edited: (!check.unless_edited.is_empty()).then(|| Globs::new(&check.unless_edited)),
            unless_asked: read(&check.unless_asked, &Pattern::ignoring_case),
            needs_history: check.needs_history(),
        };
        is_valid.then_some(rule)
    }

    /// False if the action, whose trigrams these are, lacks what `match` requires.
    pub fn may_fire(&self, trigrams: &Trigrams) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| pattern.may_be_in(trigrams))
    }

    pub fn fires<'a>(&self, action: Action<'a>, history: &History, searcher: &mut Searcher) -> Firing<'a> {
        if self.needs_history && history.is_lost {
            return Ok(None);
        }
        let found = match (self.on, action) {
            (Trigger::Command, Action::Call(call)) => return self.due_command(call, history, searcher),
            (Trigger::Tool, Action::Call(call)) => self.fits_tool(call, searcher)?.then_some(call.text.as_str()),
            (Trigger::Edit, Action::Call(call)) => self.fitting_edit(call, searcher)?,
            (Trigger::Finish, Action::Finish { answer }) => self.fits(answer, searcher)?.then_some(answer),
            _ => None,
        };
        Ok(if found.is_some() && self.is_due(Past { history, earlier: &[] }, searcher)? { found } else { None })
    }

    /// Whether `match` and `unless` agree.
    fn fits(&self, text: &str, searcher: &mut Searcher) -> Answer {
        Ok(self.matches(text, searcher)? && !finds(self.unless.as_ref(), text, searcher)?)
    }

    fn matches(&self, text: &str, searcher: &mut Searcher) -> Answer {
        self.pattern.as_ref().map_or(Ok(true), |pattern| searcher.finds(pattern, text))
    }

    fn due_command<'a>(&self, call: &'a CallDetail, history: &History, searcher: &mut Searcher) -> Firing<'a> {
        for (index, step) in call.steps.iter().enumerate() {
            if let Step::Command { text, .. } = step
                && self.fits(text, searcher)?
                && self.is_due(Past { history, earlier: &call.steps[..index] }, searcher)?
            {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    fn fits_tool(&self, call: &CallDetail, searcher: &mut Searcher) -> Answer {
        let after_server =
            call.tool().as_bytes().windows(2).rposition(|pair| pair == b"__").map(|at| &call.text[at + 2..]);
        let matches = self.matches(&call.text, searcher)?
            || after_server.map_or(Ok(false), |text| self.matches(text, searcher))?;
        Ok(matches && !finds(self.unless.as_ref(), &call.text, searcher)?)
    }

    fn fitting_edit<'a>(&self, call: &'a CallDetail, searcher: &mut Searcher) -> Firing<'a> {
        let needs_line = self.pattern.is_some() || self.unless.is_some();
        for step in &call.steps {
            match step {
                Step::Edit { file, added } if needs_line => {
                    let may_match =
                        self.pattern.as_ref().map_or(Ok(true), |pattern| searcher.may_find(pattern, added))?;
                    if may_match && self.path.cover(file, searcher)? {
                        for line in added.lines() {
                            if self.fits(line, searcher)? {
                                return Ok(Some(line));
                            }
                        }
                    }
                }
                // A file that a command writes gains no lines that we can see.
                Step::Command { .. } if needs_line => {}
                _ => {
                    for file in step.files() {
                        if self.path.cover(file, searcher)? {
                            return Ok(Some(file.name()));
                        }
                    }
                }
            }
        }
        Ok(None)
    }

    /// Whether the keys about the session's past agree. Where the history has forgotten what would tell, they do not.
    fn is_due(&self, past: Past, searcher: &mut Searcher) -> Answer {
        let history = past.history;
        if finds(self.unless_asked.as_ref(), &history.prompt, searcher)? {
            return Ok(false);
        }
        if let Some(globs) = &self.unless_edited
            && (history.edits.forgotten > 0 || past.last_edit(globs, searcher)? > 0)
        {
            return Ok(false);
        }
        let needs_edit = self.has_path && self.on != Trigger::Edit;
        if !needs_edit && self.unless_ran.is_none() {
            return Ok(true);
        }
        let last_edit = past.last_edit(&self.path, searcher)?;
        let since = if self.on == Trigger::Finish { history.turn_start } else { 0 };
        if needs_edit && last_edit <= since {
            return Ok(false);
        }
        match &self.unless_ran {
            Some(pattern) => {
                Ok(history.commands.forgotten <= last_edit && !past.ran_since(last_edit, pattern, searcher)?)
            }
            None => Ok(true),
        }
    }
}

fn finds(pattern: Option<&Pattern>, text: &str, searcher: &mut Searcher) -> Answer {
    pattern.map_or(Ok(false), |pattern| searcher.finds(pattern, text))
}

impl<'a> Past<'a> {
    /// The earlier steps, newest first, with serials that follow the history's. A step's files and command share one.
    fn steps(self) -> impl Iterator<Item = (Serial, &'a Step)> {
        self.earlier.iter().enumerate().rev().map(move |(index, step)| (self.history.last + 1 + index as Serial, step))
    }

    /// The serial of the last edit that the globs cover, or 0.
    fn last_edit(self, globs: &Globs, searcher: &mut Searcher) -> Result<Serial, Undecided> {
        for (serial, step) in self.steps() {
            searcher.step()?;
            for file in step.files() {
                if globs.cover(file, searcher)? {
                    return Ok(serial);
                }
            }
        }
        for (serial, file) in self.history.edits.newest_first() {
            if globs.cover(file, searcher)? {
                return Ok(serial);
            }
        }
        Ok(0)
    }

    fn ran_since(self, edit: Serial, pattern: &Pattern, searcher: &mut Searcher) -> Answer {
        let in_call = self.steps().filter_map(|(serial, step)| match step {
            Step::Command { text, .. } => Some((serial, text)),
            Step::Edit { .. } => None,
        });
        for (_, text) in in_call.chain(self.history.commands.newest_first()).take_while(|(serial, _)| *serial >= edit) {
            if searcher.finds(pattern, text)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
