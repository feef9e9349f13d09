//! The model file: named sections between a header and a checksum.
//! `docs/reference/model-file.md` has the layout.

mod atomic;
mod encoding;
mod tagged;
mod targets;

use std::any::Any;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub use atomic::{abandon_writes, check_writable, write_atomically};
use boscage_cpu::Runner;
use boscage_ensemble::{Ensemble, Forest, ForestHead};
use boscage_split::{BinaryRule, MultiwayRule, Rule};
use boscage_tree::{DecisionTree, Leaves, ProbabilityLeaves, RegressionLeaves};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(crate) use tagged::Tagged;
use targets::Regressor;

use crate::error::Error;
pub use crate::format::{FORMAT_VERSION, FileError};

/// The first byte is not text, so that no table is taken for a model.
const MAGIC: [u8; 8] = *b"\x89BOSCAGE";

/// The names of the sections that hold trees begin with this.
const TREES: &str = "trees/";

/// The weights of the trees and the base score, for a forest that is not their plain mean.
const COMPOSITION: &str = "composition";

/// Trees are saved in sections that take about this much memory, which are encoded side by side.
const BYTES_PER_SECTION: usize = 1 << 17;

/// The name under which a rule, a kind of leaves, a head or a trainer is saved. Put your crate's name in it.
pub trait Kind {
    /// The name.
    const KIND: &str;
}

impl Kind for BinaryRule {
    const KIND: &str = "binary";
}

impl Kind for MultiwayRule {
    const KIND: &str = "multiway";
}

impl Kind for ProbabilityLeaves {
    const KIND: &str = "shares";
}

impl Kind for RegressionLeaves {
    const KIND: &str = "means";
}

/// The sections of a model's file. Use it directly to save a forest of your own parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelFile {
    sections: BTreeMap<String, Vec<u8>>,
}

impl ModelFile {
    /// A file with no sections.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a section.
    pub fn put(&mut self, name: &str, value: &impl Serialize) -> Result<(), FileError> {
        self.put_encoded(name.into(), encoding::encode(value))
    }

    /// Whether there is a section of this name.
    pub fn has(&self, name: &str) -> bool {
        self.sections.contains_key(name)
    }

    /// Reads a section.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, FileError> {
        let bytes = self.sections.get(name).ok_or_else(|| "it is absent".into());
        bytes
            .and_then(|bytes| encoding::decode(bytes))
            .map_err(|problem| FileError::Section { name: name.into(), problem })
    }

    /// Reads a section that may be absent.
    pub(crate) fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, FileError> {
        self.has(name).then(|| self.get(name)).transpose()
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.sections.retain(|name, _| keep(name));
    }

    /// Sets the sections `kind` and `forest`, and those of the trees, with any targets that their leaves keep.
    pub fn put_forest<R: Rule + Kind, L: Leaves + Kind + 'static>(
        &mut self,
        forest: &Forest<R, L>,
    ) -> Result<(), FileError>
    where
        DecisionTree<R, L>: Serialize,
    {
        self.put("kind", &kind_of::<R, L>())?;
        self.put("forest", forest.head())?;
        match forest.composition() {
            Some(composition) => self.put(COMPOSITION, composition)?,
            None => self.retain(|name| name != COMPOSITION),
        }
        self.forget_targets();
        match (forest as &dyn Any).downcast_ref::<Forest<BinaryRule, RegressionLeaves>>() {
            Some(forest) => self.put_regressors(forest.members()),
            None => self.put_batches([TREES], batches(forest.members()), |trees| {
                [encoding::encode(&trees)]
            }),
        }
    }

    /// For each batch, sets a numbered section of each prefix, in place of any that it had.
    fn put_batches<B: Send, const N: usize>(
        &mut self,
        prefixes: [&str; N],
        batches: Vec<B>,
        encode: impl Fn(B) -> [Result<Vec<u8>, String>; N] + Sync,
    ) -> Result<(), FileError> {
        self.retain(|name| !prefixes.iter().any(|prefix| name.starts_with(prefix)));
        for (number, sections) in Runner::new().map(batches, encode).into_iter().enumerate() {
            for (prefix, bytes) in prefixes.iter().zip(sections) {
                self.put_encoded(format!("{prefix}{number:07}"), bytes)?;
            }
        }
        Ok(())
    }

    fn put_encoded(
        &mut self,
        name: String,
        bytes: Result<Vec<u8>, String>,
    ) -> Result<(), FileError> {
        let bytes = bytes.map_err(|problem| FileError::Section { name: name.clone(), problem })?;
        self.sections.insert(name, bytes);
        Ok(())
    }

    /// The kinds of the forest's rules and leaves.
    pub fn kind(&self) -> Result<String, FileError> {
        self.get("kind")
    }

    /// Whether the forest has these rules and leaves.
    pub fn holds<R: Kind, L: Kind>(&self) -> bool {
        self.kind().is_ok_and(|kind| kind == kind_of::<R, L>())
    }

    /// Reads the forest, and checks that it can predict without a panic or a loop.
    pub fn forest<R: Rule + Kind, L: Leaves + Kind + 'static>(
        &self,
    ) -> Result<Forest<R, L>, FileError>
    where
        DecisionTree<R, L>: DeserializeOwned,
    {
        if !self.holds::<R, L>() {
            return Err(FileError::Kind(self.kind()?));
        }
        let mut batches = self.batches::<Vec<DecisionTree<R, L>>>(TREES)?;
        if let Some(batches) = (&mut batches as &mut dyn Any).downcast_mut::<Vec<Vec<Regressor>>>()
        {
            self.restore_regressors(batches)?;
        }
        let trees = batches.into_iter().flatten().collect();
        let head = self.get::<ForestHead>("forest")?.with_composition(self.optional(COMPOSITION)?);
        Forest::assemble(head, trees, &Runner::new()).ok_or(FileError::Unsound)
    }

    /// Reads the sections whose names have a prefix.
    fn batches<T: DeserializeOwned + Send>(&self, prefix: &str) -> Result<Vec<T>, FileError> {
        let names: Vec<_> = self.sections.keys().filter(|name| name.starts_with(prefix)).collect();
        Runner::new().map(names, |name| self.get(name)).into_iter().collect()
    }

    /// The bytes of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    /// Writes the file. If that fails or is interrupted, an earlier file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        write_atomically(path, |file| {
            self.write(file).map_err(|cause| Error::Io {
                action: "write",
                path: path.into(),
                cause,
            })
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut checksum = crc32fast::Hasher::new();
        let mut put = |bytes: &[u8]| {
            checksum.update(bytes);
            out.write_all(bytes)
        };
        put(&MAGIC)?;
        put(&FORMAT_VERSION.to_le_bytes())?;
        put(&(self.sections.len() as u32).to_le_bytes())?;
        for part in self.sections.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]) {
            put(&(part.len() as u64).to_le_bytes())?;
            put(part)?;
        }
        out.write_all(&checksum.finalize().to_le_bytes())
    }

    /// Reads a file's bytes, and checks their version and checksum.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], FileError> {
            rest.split_off(..N).and_then(|bytes| bytes.try_into().ok()).ok_or(FileError::CutShort)
        }
        fn take_part<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], FileError> {
            let len = usize::try_from(u64::from_le_bytes(take(rest)?)).ok();
            len.and_then(|len| rest.split_off(..len)).ok_or(FileError::CutShort)
        }
        let mut rest = bytes.strip_prefix(&MAGIC).ok_or(FileError::NotAModel)?;
        let version = u32::from_le_bytes(take(&mut rest)?);
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(FileError::Version(version));
        }
        let mut sections = BTreeMap::new();
        for _ in 0..u32::from_le_bytes(take(&mut rest)?) {
            let name = String::from_utf8_lossy(take_part(&mut rest)?);
            sections.insert(name.into_owned(), take_part(&mut rest)?.to_vec());
        }
        let checksum = crc32fast::hash(&bytes[..bytes.len() - rest.len()]);
        if u32::from_le_bytes(take(&mut rest)?) != checksum || !rest.is_empty() {
            return Err(FileError::Checksum);
        }
        Ok(Self { sections })
    }

    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        // A large file of another kind is refused by its first bytes.
        let read = File::open(path).and_then(|mut file| {
            (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MAGIC { file.read_to_end(&mut bytes) } else { Ok(0) }
        });
        read.map_err(|cause| Error::Io { action: "read", path: path.into(), cause })?;
        Self::from_bytes(&bytes).map_err(|problem| Error::ModelFile { path: path.into(), problem })
    }
}

/// The trees of each section.
fn batches<R: Rule, L: Leaves>(trees: &[DecisionTree<R, L>]) -> Vec<&[DecisionTree<R, L>]> {
    let mut n_bytes = 0;
    let is_last = |tree: &DecisionTree<R, L>| {
        n_bytes = n_bytes % BYTES_PER_SECTION + tree.heap_bytes();
        n_bytes >= BYTES_PER_SECTION
    };
    trees.split_inclusive(is_last).collect()
}

pub(crate) fn kind_of<R: Kind, L: Kind>() -> String {
    format!("{} rules, {} leaves", R::KIND, L::KIND)
}
