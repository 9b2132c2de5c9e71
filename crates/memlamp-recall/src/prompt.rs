//! A prompt that the model reads while its caller does other work.

use std::sync::Arc;
use std::thread::{Builder, JoinHandle};

use crate::encoder::{Encoded, Encoder, Keep, Lane};

pub struct Prompt {
    pub(crate) text: Arc<str>,
    reading: Option<JoinHandle<Option<Encoded>>>,
}

impl Prompt {
    pub(crate) fn new(text: &str, loaded: Option<Arc<Encoder>>) -> Self {
        let text = Arc::<str>::from(text);
        let own = text.clone();
        let reading = loaded.and_then(|encoder| Builder::new().spawn(move || read(&encoder, &own)).ok());
        Self { text, reading }
    }

    pub(crate) fn meaning(self, encoder: &Encoder) -> Option<Encoded> {
        match self.reading {
            Some(reading) => reading.join().ok()?,
            None => read(encoder, &self.text),
        }
    }
}

fn read(encoder: &Encoder, text: &str) -> Option<Encoded> {
    encoder.encode(text, Keep::Gist, Lane::Query)
}
