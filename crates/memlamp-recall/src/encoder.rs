//! The loaded embedding model: text in, vectors out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use memlamp_core::words;
use rten::{ModelOptions, OpRegistry, RunOptions, ThreadPool, op_registry};
use rten_tensor::NdTensor;
use tokenizers::{Encoding, Tokenizer};

use crate::embedding::{DIMENSIONS, Signs, Vector};
use crate::model;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The model reads this many tokens of a text. Its time grows with their number, and more did not rank better.
const MOST_TOKENS: usize = 64;
const PASSAGE_TOKENS: usize = 128;
const BRIEF_TOKENS: usize = 16;
const GIST_TOKENS: usize = 36;
/// A short text takes about as long as fetching the weights from memory, which two processors do sooner than one.
const QUERY_THREADS: usize = 2;

/// Each has threads of its own, so that a query never waits behind a folder that is being embedded.
#[derive(Clone, Copy)]
pub enum Lane {
    Query,
    Bulk,
}

/// Which tokens of a text are read.
#[derive(Clone, Copy)]
pub enum Keep {
    Start,
    /// The start too, but enough for a whole passage.
    Passage,
    /// For when time is short: all of a brief text, and of another the words that are not stop words. If those are
    /// still too many, both ends, since a prompt says what it wants before or after whatever was pasted in.
    Gist,
}

impl Keep {
    /// Positions in `encoding`. The first and the last mark its ends, and always stay.
    fn choose(self, encoding: &Encoding, text: &str) -> Vec<usize> {
        let end = encoding.len().saturating_sub(1);
        let mut inner: Vec<usize> = (1..end).collect();
        match self {
            Self::Start => inner.truncate(MOST_TOKENS),
            Self::Passage => inner.truncate(PASSAGE_TOKENS),
            Self::Gist if inner.len() <= BRIEF_TOKENS => {}
            Self::Gist => {
                inner.retain(|at| content_word(encoding, text, *at).is_some());
                if inner.len() > GIST_TOKENS {
                    inner.drain(GIST_TOKENS / 2..inner.len() - GIST_TOKENS / 2);
                }
            }
        }
        [0].into_iter().chain(inner).chain([end]).collect()
    }
}

/// The word that a token is part of and the number of its tokens, unless it is punctuation or a stop word.
fn content_word<'a>(encoding: &Encoding, text: &'a str, at: usize) -> Option<(&'a str, usize)> {
    let (first, end) = encoding.word_to_tokens(encoding.get_word_ids()[at]?, 0)?;
    let word = text.get(encoding.get_offsets()[first].0..encoding.get_offsets()[end - 1].1)?;
    (word.contains(char::is_alphanumeric) && !words::is_stop_word(&word.to_lowercase())).then_some((word, end - first))
}

pub struct Encoded {
    pub whole: Vector,
    /// The tokens of words that are not stop words.
    pub tokens: Vec<Token>,
}

pub struct Token {
    /// The word that this token is all or part of.
    pub word: String,
    /// Its share of that word.
    pub share: f32,
    pub signs: Signs,
}

pub struct Encoder {
    tokenizer: Tokenizer,
    network: rten::Model,
    lanes: [Arc<ThreadPool>; 2],
}

/// The model knows English. It finds any two texts in another script alike, so it is not shown those.
pub fn can_read(c: char) -> bool {
    c <= '\u{24f}' || !c.is_alphanumeric()
}

/// Lets hooks and the user's own programs go before this thread. Only Linux gives a thread a niceness of its own.
#[allow(unsafe_code)]
fn give_way() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `nice` takes no pointer, and changes only how the calling thread is scheduled.
    unsafe {
        libc::nice(10);
    }
}

impl Encoder {
    pub fn load(models: &Path) -> Result<Self, Failure> {
        let tokenizer = || {
            let mut tokenizer = Tokenizer::from_file(model::TOKENIZER.path(models))?;
            tokenizer.with_padding(None).with_truncation(None)?;
            Ok::<_, Failure>(tokenizer)
        };
        let network =
            || ModelOptions::with_ops(operators()).prepack_weights(true).load_file(model::WEIGHTS.path(models));
        without_panic(|| {
            std::thread::scope(|scope| {
                // A prompt may be waiting, so the two load side by side.
                let tokenizer = scope.spawn(tokenizer);
                let query_threads =
                    std::thread::available_parallelism().map_or(1, |count| count.get().min(QUERY_THREADS));
                let lanes = [query_threads, 1].map(|threads| Arc::new(ThreadPool::with_num_threads(threads)));
                lanes[Lane::Bulk as usize].run(give_way);
                let network = lanes[Lane::Query as usize].run(network)?;
                Ok(Self { tokenizer: tokenizer.join().map_err(|_| PANICKED)??, network, lanes })
            })
        })
    }

    /// All of `text` is tokenized, so the caller keeps it short.
    pub fn encode(&self, text: &str, keep: Keep, lane: Lane) -> Option<Encoded> {
        let text = text.replace(|c| !can_read(c), " ");
        let encoded = without_panic(|| {
            let encoding = self.tokenizer.encode(text.as_str(), true)?;
            let kept = keep.choose(&encoding, &text);
            let output = self.run(kept.iter().map(|at| encoding.get_ids()[*at].cast_signed()).collect(), lane)?;
            let (mut sum, mut tokens) = ([0.0; DIMENSIONS], Vec::new());
            for (at, values) in kept.into_iter().zip(output.as_chunks::<DIMENSIONS>().0) {
                sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                if let Some((word, pieces)) = content_word(&encoding, &text, at) {
                    tokens.push(Token { word: word.to_owned(), share: 1.0 / pieces as f32, signs: Signs::of(values) });
                }
            }
            // With no words, what the model says is about the punctuation.
            let whole = Vector::direction(if tokens.is_empty() { &[0.0; DIMENSIONS] } else { &sum });
            Ok(Encoded { whole, tokens })
        });
        encoded.inspect_err(|error| tracing::warn!("the embedding model failed: {error}")).ok()
    }

    /// The tokens' vectors, end to end.
    fn run(&self, ids: Vec<i32>, lane: Lane) -> Result<Vec<f32>, Failure> {
        let shape = [1, ids.len()];
        let inputs = vec![
            (self.network.node_id("input_ids")?, NdTensor::from_data(shape, ids).into()),
            (self.network.node_id("attention_mask")?, NdTensor::full(shape, 1i32).into()),
            (self.network.node_id("token_type_ids")?, NdTensor::full(shape, 0i32).into()),
        ];
        let options = RunOptions::default().with_thread_pool(Some(self.lanes[lane as usize].clone()));
        let [output] = self.network.run_n(inputs, [self.network.node_id("last_hidden_state")?], Some(options))?;
        Ok(NdTensor::<f32, 3>::try_from(output)?.into_data())
    }
}

/// Those that the model uses. Linking the rest would add megabytes to the program.
#[rustfmt::skip]
fn operators() -> OpRegistry {
    op_registry!(
        Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul, MatMulInteger, Mul, Pow,
        ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub, Transpose, Unsqueeze
    )
}

const PANICKED: &str = "it panicked";

/// Recall must outlive a fault in the libraries that run the model, since keywords can still serve.
fn without_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(PANICKED.into()))
}
