//! Running cases with the warehouse, and all other paths, on a remote store.
//!
//! The store is `fs.defaultFS`, and has the scratch folder under the same path as the local disk does. The two copies
//! are brought into step around each Bash step, so Bash sees what statements did and they see what it did.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

/// Files with their bytes, and directories with none, by their absolute paths.
pub type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// A store as the cases reach it, which is through the adapter under test.
pub trait Store: Debug + Send + Sync {
    /// Its root, with no last slash: `s3a://bucket`.
    fn url(&self) -> &str;

    /// Tells the program how to reach it.
    fn configure(&self, program: &mut Command);

    /// All that is below a directory, apart from what [`is_private`].
    fn read(&self, directory: &Path) -> Result<Tree>;

    /// Makes a file with these bytes, or a directory.
    fn put(&self, path: &Path, bytes: Option<&[u8]>) -> Result<()>;

    /// Deletes a file, or a directory with all that it holds.
    fn delete(&self, path: &Path) -> Result<()>;
}

/// Whether a name is Skep's own or the runner's.
pub fn is_private(name: &str) -> bool {
    name.starts_with(".skep") || name == ".stderr"
}

/// The user whose home, where relative paths start, is the scratch folder.
const USER: &str = "ada";

/// A scratch folder and its copy on a store.
pub(crate) struct Mirror {
    store: Arc<dyn Store>,
    folder: PathBuf,
    /// What both held when they were last in step.
    agreed: Tree,
}

impl Mirror {
    pub(crate) fn new(store: Arc<dyn Store>, folder: &Path) -> Self {
        Self { store, folder: folder.into(), agreed: Tree::new() }
    }

    /// Sets up the program, and gives its warehouse.
    pub(crate) fn configure(&self, program: &mut Command) -> PathBuf {
        let (url, folder) = (self.store.url(), self.folder.display());
        self.store.configure(program);
        program.env("HADOOP_USER_NAME", USER).arg("--catalog").arg(self.folder.join(".skep/catalog.db"));
        program.args([
            "--hiveconf",
            &format!("fs.defaultFS={url}"),
            "--mount",
            &format!("{url}/user/{USER}={url}{folder}"),
        ]);
        format!("{url}{folder}/warehouse").into()
    }

    /// A statement with the store in place of the local disk.
    pub(crate) fn to_store(&self, statement: &str) -> String {
        statement.replace("'file:///", &format!("'{}/", self.store.url()))
    }

    /// A row as it would be on the local disk.
    pub(crate) fn to_disk(&self, row: &str) -> String {
        let url = self.store.url();
        row.replace(&format!("{url}/user/{USER}"), &format!("{url}{}", self.folder.display())).replace(url, "file:")
    }

    /// Sends the local changes to the store.
    pub(crate) fn push(&mut self) -> Result<()> {
        let mut local = Tree::new();
        read_local(&self.folder, &mut local)?;
        carry(&self.agreed, &local, |path| self.store.delete(path), |path, bytes| self.store.put(path, bytes))?;
        self.agreed = local;
        Ok(())
    }

    /// Brings the two into step, whichever has changed.
    pub(crate) fn pull(&mut self) -> Result<()> {
        self.push()?;
        let remote = self.store.read(&self.folder)?;
        let delete = |path: &Path| Ok(if path.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }?);
        let put = |path: &Path, bytes: Option<&[u8]>| {
            Ok(bytes.map_or_else(|| fs::create_dir_all(path), |bytes| fs::write(path, bytes))?)
        };
        carry(&self.agreed, &remote, delete, put)?;
        self.agreed = remote;
        Ok(())
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.store.delete(&self.folder).ok();
    }
}

/// Turns a copy of `old` into one of `new`: deletes from the inside out, and then adds from the outside in.
fn carry(
    old: &Tree,
    new: &Tree,
    delete: impl Fn(&Path) -> Result<()>,
    put: impl Fn(&Path, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    let gone: Vec<_> =
        old.iter().rev().filter(|(path, content)| new.get(*path) != Some(content)).map(|(path, _)| path).collect();
    gone.iter().try_for_each(|path| delete(path))?;
    // As Hadoop does, keep a directory that may have had nothing but its entries to show for it.
    let is_emptied = |path: &Path| gone.iter().any(|gone| gone.parent() == Some(path));
    let mut changed = new.iter().filter(|(path, content)| old.get(*path) != Some(content) || is_emptied(path));
    changed.try_for_each(|(path, content)| put(path, content.as_deref()))
}

fn read_local(directory: &Path, tree: &mut Tree) -> Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let path = entry.path();
        if is_private(&entry.file_name().to_string_lossy()) {
            continue;
        }
        tree.insert(path.clone(), path.is_file().then(|| fs::read(&path)).transpose()?);
        if path.is_dir() {
            read_local(&path, tree)?;
        }
    }
    Ok(())
}
