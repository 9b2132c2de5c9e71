//! The loaded embedding model: text in, vector out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use rten::{ModelOptions, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::Tokenizer;

use crate::model;
use crate::vector::{DIMENSIONS, Vector};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A token is seldom longer, so more text than this for each would be tokenized only to be dropped.
const BYTES_PER_TOKEN: usize = 12;

/// Each lane has a thread of its own, so that a query never waits behind a folder that is being embedded.
#[derive(Clone, Copy)]
pub enum Lane {
    Query,
    Bulk,
}

pub struct Encoder {
    tokenizer: Tokenizer,
    network: rten::Model,
    lanes: [Arc<ThreadPool>; 2],
}

impl Encoder {
    pub fn load(models: &Path) -> Result<Self, Failure> {
        without_panic(|| {
            model::verify(models)?;
            let mut tokenizer = Tokenizer::from_file(model::TOKENIZER.path(models))?;
            tokenizer.with_padding(None).with_truncation(None)?;
            let lanes = [(); 2].map(|()| Arc::new(ThreadPool::with_num_threads(1)));
            let weights = model::WEIGHTS.path(models);
            let network = lanes[0].run(|| ModelOptions::with_all_ops().prepack_weights(true).load_file(weights))?;
            Ok(Self { tokenizer, network, lanes })
        })
    }

    /// The meaning of the first `most_tokens` tokens of `text`.
    pub fn encode(&self, text: &str, most_tokens: usize, lane: Lane) -> Option<Vector> {
        let text = &text[..text.floor_char_boundary(most_tokens * BYTES_PER_TOKEN)];
        let encoded = without_panic(|| {
            let encoding = self.tokenizer.encode_fast(text, true)?;
            let mut ids: Vec<i32> = encoding.get_ids().iter().map(|id| id.cast_signed()).collect();
            // The last token marks the end, and stays.
            let end = ids.len().saturating_sub(1);
            ids.drain(end.min(most_tokens + 1)..end);
            self.run(ids, lane)
        });
        Vector::quantize(&encoded.inspect_err(|error| tracing::warn!("the embedding model failed: {error}")).ok()?)
    }

    /// The sum of the tokens' vectors.
    fn run(&self, ids: Vec<i32>, lane: Lane) -> Result<[f32; DIMENSIONS], Failure> {
        let shape = [1, ids.len()];
        let inputs = vec![
            (self.network.node_id("input_ids")?, NdTensor::from_data(shape, ids).into()),
            (self.network.node_id("attention_mask")?, NdTensor::full(shape, 1i32).into()),
            (self.network.node_id("token_type_ids")?, NdTensor::full(shape, 0i32).into()),
        ];
        let options = RunOptions::default().with_thread_pool(Some(self.lanes[lane as usize].clone()));
        let [output] = self.network.run_n(inputs, [self.network.node_id("last_hidden_state")?], Some(options))?;
        let tokens: NdTensor<f32, 3> = output.try_into()?;
        let mut sum = [0.0; DIMENSIONS];
        for token in tokens.to_vec().chunks_exact(DIMENSIONS) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(sum)
    }
}

/// Recall must outlive a fault in the libraries that run the model, since keywords can still serve.
fn without_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it panicked".into()))
}
