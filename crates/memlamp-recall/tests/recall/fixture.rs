//! A memory index with one folder of memories.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use memlamp_core::memory::{Memory, Place};
use memlamp_folders::Folder;
use memlamp_recall::{FolderIndex, MemoryIndex, Recalled, VectorCache, model};
use parking_lot::Mutex;
use tempfile::TempDir;

const LONG: Duration = Duration::from_secs(600);

/// Downloaded once, and kept between runs.
static MODELS: LazyLock<PathBuf> = LazyLock::new(|| {
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    model::download(&models, memlamp_endpoints::download, |_, _| ()).expect("the embedding model downloads");
    models
});

#[derive(Default)]
pub struct Vectors {
    kept: Mutex<HashMap<String, Vec<u8>>>,
    pub writes: Mutex<usize>,
}

impl VectorCache for Vectors {
    fn load(&self, keys: &[String]) -> Vec<(String, Vec<u8>)> {
        keys.iter().filter_map(|key| Some((key.clone(), self.kept.lock().get(key)?.clone()))).collect()
    }

    fn keep(&self, vectors: &[(String, Vec<u8>)]) -> bool {
        *self.writes.lock() += vectors.len();
        self.kept.lock().extend(vectors.iter().cloned());
        true
    }
}

pub struct Fixture {
    pub memory_index: MemoryIndex,
    pub folder: Folder,
    pub models: PathBuf,
    pub vectors: Arc<Vectors>,
    _scratch: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        let scratch = TempDir::new().expect("a scratch folder");
        let (models, vectors) = (scratch.path().join("models"), Arc::new(Vectors::default()));
        let folder = Folder { path: scratch.path().join("memory"), place: Place::Personal };
        Self {
            memory_index: MemoryIndex::new(models.clone(), vectors.clone()),
            folder,
            models,
            vectors,
            _scratch: scratch,
        }
    }

    /// Three memories on different subjects.
    pub fn stocked() -> Self {
        let fixture = Self::new();
        fixture.add("auth-tokens", "Refresh tokens rotate on every use, so never cache one", "See `rotateGrant`.");
        fixture.add("use-pnpm", "Install dependencies with pnpm, never npm", "依赖必须用pnpm安装。");
        let body = "`ECONNREFUSED 127.0.0.1:5433` means that it is down. Run `make db-up`.";
        fixture.add("test-database", "Integration tests need the Postgres container", body);
        fixture
    }

    /// Copies the model in, and returns the folder of its files.
    pub fn install_model(&self) -> PathBuf {
        let files = |folder: &Path| fs::read_dir(folder).expect("a folder").flatten();
        let source = files(&MODELS).next().expect("one model");
        let target = self.models.join(source.file_name());
        fs::create_dir_all(&target).expect("a folder");
        for file in files(&source.path()) {
            fs::copy(file.path(), target.join(file.file_name())).expect("a copy");
        }
        target
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(&self.folder.path).and_then(|()| fs::write(self.folder.path.join(file), text)).expect(file);
        self.memory_index.invalidate(&self.folder.path);
    }

    pub fn add(&self, name: &str, description: &str, body: &str) {
        self.write(&format!("{name}.md"), &format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n"));
    }

    pub fn folder_indexes(&self) -> [Arc<FolderIndex>; 1] {
        [self.memory_index.folder_index(&self.folder)]
    }

    pub fn prepare(&self) {
        assert!(self.memory_index.prepare(&self.folder_indexes(), Instant::now() + LONG));
    }

    pub fn recalled(&self, prompt: &str) -> Vec<Recalled> {
        self.memory_index.for_prompt(&self.folder_indexes(), self.memory_index.read_prompt(prompt), true)
    }

    pub fn for_prompt(&self, prompt: &str) -> Vec<String> {
        self.recalled(prompt).iter().map(|found| found.memory.name.clone()).collect()
    }

    pub fn for_error(&self, output: &str) -> Vec<String> {
        Vec::from_iter(
            self.memory_index.for_error(&self.folder_indexes(), output).map(|found| found.memory.name.clone()),
        )
    }

    pub fn search(&self, query: &str) -> Vec<String> {
        names(&self.memory_index.search(&self.folder_indexes(), query, 10, LONG))
    }
}

pub fn names(memories: &[Arc<Memory>]) -> Vec<String> {
    memories.iter().map(|memory| memory.name.clone()).collect()
}

pub const NONE: [&str; 0] = [];
