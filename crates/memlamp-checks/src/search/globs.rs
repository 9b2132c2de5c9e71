//! A check's globs. They mean what a scope's do, and are searched as patterns are.

use memlamp_core::call::File;
use memlamp_core::memory::check::{ANY_FILE, is_absolute};
use memlamp_core::memory::scope;

use super::{Answer, Fit, Pattern, Searcher, Source};

#[derive(Debug, Default)]
pub(crate) struct Globs {
    covers_project: bool,
    relative: Vec<Pattern>,
    absolute: Vec<Pattern>,
}

impl Globs {
    /// No globs at all stand for every file of the project.
    pub fn new(globs: &[String]) -> Self {
        let mut built = Self { covers_project: globs.is_empty(), ..Self::default() };
        for glob in globs {
            if glob == ANY_FILE {
                built.covers_project = true;
                continue;
            }
            let patterns = if is_absolute(glob) { &mut built.absolute } else { &mut built.relative };
            for matcher in scope::matchers(glob) {
                patterns.extend(Pattern::from_source(Source::Glob(matcher.regex().to_owned()), Fit::Start));
            }
        }
        built
    }

    pub fn cover(&self, file: &File, searcher: &mut Searcher) -> Answer {
        searcher.step()?;
        if self.covers_project && file.relative.is_some() {
            return Ok(true);
        }
        for (patterns, name) in [(&self.relative, file.relative.as_ref()), (&self.absolute, Some(&file.absolute))] {
            let Some(name) = name else { continue };
            for pattern in patterns {
                if searcher.finds(pattern, name)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
