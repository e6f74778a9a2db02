//! `ALTER TABLE ... CONCATENATE`: merging small files.

use std::collections::{BTreeMap, HashSet};
use std::io::{ErrorKind as IoKind, Read};
use std::sync::Arc;

use futures::{Stream, StreamExt, TryStreamExt};
use sha2::{Digest, Sha256};
use skep_catalog::{Partition, Table};
use skep_formats::{Fit, Joining, WholeFile};
use skep_hql::ast::PartitionSpec;
use skep_storage::Location;
use skep_table::acid::Transactional;
use skep_table::{DataFile, Destination, Write, WriteMode};

use crate::acid::{self, Compaction};
use crate::bucket::{self, Written};
use crate::input::Input;
use crate::partition::{Spec, require_registered};
use crate::scope::{Scope, check_servable};
use crate::write::require_managed;
use crate::{Error, ErrorKind, Result};

const NAME: &str = "ALTER TABLE ... CONCATENATE";

/// A file that is merged is held in memory, so none of this size is, whatever the settings say.
const LEAST_LARGE_BYTES: u64 = 128 << 20;
/// The default of `hive.merge.size.per.task`.
const MERGED_BYTES: u64 = 256_000_000;
/// Merged files stay below what S3 moves in one request.
const MOST_MERGED_BYTES: u64 = 2 << 30;
/// Files are fetched ahead of their turn up to these limits.
const BYTES_AHEAD: u64 = 64 << 20;
const FILES_AHEAD: u64 = 32;
const CHUNK_BYTES: usize = 4 << 20;

pub(super) async fn concatenate(scope: &Arc<Scope>, table: &Table, spec: Option<&PartitionSpec>) -> Result<()> {
    require_managed(table, NAME)?;
    require_registered(scope, table, "CONCATENATE")?;
    if Transactional::of(table).is_some() {
        return acid::compact(scope, table, &scope.named_partitions(table, spec).await?, Compaction::Major, true).await;
    }
    let static_values = spec.map(|spec| Spec::bind(scope, table, spec)).transpose()?.map(|spec| spec.leading_values());
    let (name, static_values) = (table.name.clone(), static_values.unwrap_or_default());
    let destination = Destination::Table { name, mode: WriteMode::Rewrite, static_values, source: None };
    let write = scope.warehouse.begin_write(vec![destination]).await?;
    match merge_all(scope, &write, write.table(0).unwrap_or(table), spec).await {
        Ok(written) if !written.is_empty() => {
            scope.report(write.commit().await?);
            bucket::prove_written(scope, table, &written).await;
            Ok(())
        }
        nothing => {
            write.abort().await;
            nothing.map(drop)
        }
    }
}

/// Gives an entry for each directory that changes.
async fn merge_all(scope: &Scope, write: &Write, table: &Table, spec: Option<&PartitionSpec>) -> Result<Written> {
    let table = &scope.with_format_columns(table.clone())?;
    require_managed(table, NAME)?;
    check_servable(table)?;
    if Transactional::of(table).is_some() {
        return Err(Error::invalid(format!("{} has just become transactional; run the statement again", table.name)));
    }
    let partitions = scope.named_partitions(table, spec).await?;
    let mut written = Written::new();
    for (at, files) in scope.files_by_partition(table, &partitions).await?.into_iter().enumerate() {
        let mut merger = Merger::new(scope, write, table, partitions.get(at))?;
        for neighbours in merger.small_neighbours(files) {
            merger.merge(neighbours).await?;
        }
        if !merger.removed.is_empty() {
            merger.remove_files().await?;
            written.insert(merger.values.to_vec(), merger.bucket_files);
        }
    }
    Ok(written)
}

/// The work on one partition, or on an unpartitioned table.
struct Merger<'a> {
    scope: &'a Scope,
    write: &'a Write,
    values: &'a [String],
    directory: Location,
    joining: Joining,
    is_bucketed: bool,
    target_bytes: u64,
    removed: Vec<Location>,
    bucket_files: HashSet<String>,
}

impl<'a> Merger<'a> {
    fn new(scope: &'a Scope, write: &'a Write, table: &Table, partition: Option<&'a Partition>) -> Result<Self> {
        let storage = partition.map_or(&table.storage, |partition| &partition.storage);
        let buckets = storage.buckets.as_ref().filter(|buckets| buckets.count > 0);
        if buckets.is_some_and(|buckets| !buckets.sorted_by.is_empty()) {
            return Err(Error::invalid(format!(
                "CONCATENATE would leave the buckets of {} out of their SORTED BY order; INSERT OVERWRITE from the \
                 table itself makes one sorted file of each",
                table.name
            )));
        }
        let read = scope.as_read(table, storage);
        Ok(Self {
            scope,
            write,
            values: partition.map_or(&[], |partition| &partition.values),
            directory: Location::parse(partition.map_or(&table.location, |partition| &partition.location))?,
            joining: Joining::new(scope.format(&read, &table.properties)?, read.columns.len()),
            is_bucketed: buckets.is_some() && table.storage.buckets.is_some(),
            target_bytes: scope
                .settings
                .limit("hive.merge.size.per.task")
                .unwrap_or(MERGED_BYTES)
                .min(MOST_MERGED_BYTES),
            removed: Vec::new(),
            bucket_files: HashSet::new(),
        })
    }

    /// The small files in sets that share a directory and a bucket. A subdirectory may be another table's, too.
    fn small_neighbours(&self, files: Vec<DataFile>) -> Vec<Vec<DataFile>> {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for file in files.into_iter().filter(|file| file.size < LEAST_LARGE_BYTES.min(self.target_bytes / 2)) {
            if self.path(&file.location).is_some_and(|path| !path.is_empty()) {
                let bucket = bucket::of_file(file.location.name()).filter(|_| self.is_bucketed);
                sets.entry((file.location.parent(), bucket)).or_default().push(file);
            }
        }
        sets.into_values().filter(|set| set.len() > 1).collect()
    }

    fn path<'b>(&self, file: &'b Location) -> Option<&'b str> {
        file.relative_to(&self.directory)
    }

    async fn merge(&mut self, files: Vec<DataFile>) -> Result<()> {
        let (mut kinds, mut empty) = (BTreeMap::<[u8; 32], Vec<DataFile>>::new(), Vec::new());
        let mut contents = read_all(self.scope, &files);
        while let Some((file, whole)) = contents.try_next().await? {
            match self.joining.inspect(&whole).map_err(in_file(&file))? {
                Fit::Empty => empty.push(file.location),
                Fit::Like(likeness) => kinds.entry(Sha256::digest(likeness).into()).or_default().push(file),
                Fit::Apart => {}
            }
        }
        // Hive expects each bucket to have a file.
        let kept = usize::from(empty.len() == files.len());
        self.removed.extend(empty.into_iter().skip(kept));
        for alike in kinds.into_values() {
            let mut rest = &alike[..];
            while !rest.is_empty() {
                let totals = rest.iter().scan(0, |total, file| Some(std::mem::replace(total, *total + file.size)));
                let (run, later) = rest.split_at(totals.take_while(|before| *before < self.target_bytes).count());
                if run.len() > 1 {
                    self.join(run).await?;
                }
                rest = later;
            }
        }
        Ok(())
    }

    async fn join(&mut self, files: &[DataFile]) -> Result<()> {
        let first = &files[0].location;
        let name = if self.is_bucketed && bucket::of_file(first.name()).is_some() {
            self.bucket_files.insert(first.name().into());
            first.name().into()
        } else {
            self.write.new_file_name(&self.joining.extension(first.name()))?
        };
        let place = first.join("..").child(&name);
        let mut staged = self.write.create_file_at(0, self.values, self.path(&place).unwrap_or_default()).await?;
        let (mut joiner, mut out, mut contents) = (self.joining.joiner(), Vec::new(), read_all(self.scope, files));
        while let Some((file, whole)) = contents.try_next().await? {
            joiner.append(&whole, &mut out).map_err(in_file(&file))?;
            self.removed.push(file.location);
            if out.len() >= CHUNK_BYTES {
                staged.write(std::mem::take(&mut out).into()).await?;
            }
        }
        joiner.finish(&mut out)?;
        staged.write(out.into()).await?;
        Ok(staged.finish().await?)
    }

    /// Their checksums go too, or Hadoop would hold a new file of the same name to them.
    async fn remove_files(&mut self) -> Result<()> {
        let checksum = |file: &Location| file.join("..").child(&format!(".{}.crc", file.name()));
        let checksums: HashSet<_> = self.removed.iter().map(checksum).collect();
        for directory in self.removed.iter().filter_map(Location::parent).collect::<HashSet<_>>() {
            let entries = self.scope.warehouse.storage().adapter(&directory)?.list(&directory).await?;
            let found = entries.iter().map(|entry| directory.child(&entry.name));
            self.removed.extend(found.filter(|file| checksums.contains(file)));
        }
        for file in &self.removed {
            self.write.remove(0, self.values, self.path(file).unwrap_or_default())?;
        }
        Ok(())
    }
}

fn in_file(file: &DataFile) -> impl Fn(skep_formats::Error) -> Error {
    |source| ErrorKind::File { location: file.location.clone(), source }.into()
}

fn read_all<'a>(
    scope: &'a Scope,
    files: &[DataFile],
) -> impl Stream<Item = Result<(DataFile, WholeFile)>> + Send + Unpin + use<'a> {
    let largest = files.iter().map(|file| file.size).fold(1, u64::max);
    let reads: Vec<_> = files.iter().map(|file| read(scope, file.clone())).collect();
    futures::stream::iter(reads).buffered((BYTES_AHEAD / largest).clamp(1, FILES_AHEAD) as usize).boxed()
}

async fn read(scope: &Scope, file: DataFile) -> Result<(DataFile, WholeFile)> {
    // Local files never make the task wait, and it could not be cancelled without this.
    tokio::task::yield_now().await;
    let size = file.size;
    let Input { source, supply } = Input::open(&scope.warehouse, &file, Some(0..size)).await?;
    let whole = move || {
        let mut bytes = Vec::with_capacity(size as usize);
        let length = source.take(size).read_to_end(&mut bytes)?;
        if length as u64 == size { Ok(bytes) } else { Err(IoKind::UnexpectedEof.into()) }
    };
    let bytes = supply.run(whole).await?.map_err(Error::io(format!("read {}", file.location)))?;
    let name = file.location.name().into();
    Ok((file, WholeFile { name, bytes: bytes.into() }))
}
