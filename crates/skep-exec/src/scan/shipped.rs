//! A scan's files as data, for the executors of a cluster.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::physical_plan::ExecutionPlan;
use serde::{Deserialize, Serialize};
use skep_catalog::{Partition, StorageDescriptor, Table};
use skep_plan::Estimate;
use skep_table::DataFile;
use skep_table::acid::Contents;

use super::listed::TableFiles;
use super::source::FileScan;
use super::{HiveTable, ListedTable, Origin, Transactions};
use crate::cluster::keep_shippable;
use crate::scope::Scope;
use crate::{Error, Result};

/// A [`ListedTable`] without its table.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ShippedScan {
    storages: Vec<Arc<StorageDescriptor>>,
    /// Each is [`bare`], with the position of its descriptor.
    partitions: Vec<(Partition, usize)>,
    directories: Vec<Vec<DataFile>>,
    /// What a full transactional table holds, and whether the identities of its rows are read.
    contents: Option<(Vec<Contents>, bool)>,
    estimate: Option<Estimate>,
}

impl ShippedScan {
    pub(crate) fn of(listed: &ListedTable) -> Self {
        let TableFiles { source, partitions, files, transactions, .. } = &*listed.files;
        let mut directories = vec![Vec::new(); if source.table.is_partitioned() { partitions.len() } else { 1 }];
        files.iter().for_each(|file| directories[file.partition].push(file.data.clone()));
        let (mut storages, mut positions) = (Vec::new(), HashMap::new());
        let partitions = Vec::from_iter(partitions.iter().map(|partition| {
            let position = *positions.entry(Arc::as_ptr(&partition.storage)).or_insert(storages.len());
            storages.extend((position == storages.len()).then(|| Arc::clone(&partition.storage)));
            (bare(partition), position)
        }));
        storages.iter_mut().for_each(|storage| keep_shippable(&mut Arc::make_mut(storage).serde_properties));
        let contents = transactions.as_ref().map(|transactions| transactions.contents());
        Self { storages, partitions, directories, contents, estimate: None }
    }

    /// Keeps what sampling has shown of the same files, so that nobody samples them again.
    pub(crate) fn note_sample(&mut self, listed: &ListedTable) {
        self.estimate = listed.files.sampled.get().map(|estimate| Estimate::clone(estimate));
    }

    pub(crate) fn listed(&self, scope: &Arc<Scope>, source: &HiveTable) -> Result<ListedTable> {
        let whole = |(partition, position): &(Partition, usize)| {
            let storage = self.storages.get(*position).ok_or_else(|| Error::invalid("a partition has no format"))?;
            Ok(Partition { storage: Arc::clone(storage), ..partition.clone() })
        };
        let partitions = self.partitions.iter().map(whole).collect::<Result<_>>()?;
        let transactions =
            self.contents.clone().map(|(all, identities)| Transactions::new(&source.table, all, identities));
        let transactions = transactions.transpose()?.flatten();
        let listed = ListedTable::of_files(scope, source, partitions, self.directories.clone(), transactions)?;
        if let Some(estimate) = &self.estimate {
            listed.files.sampled.get_or_init(|| Arc::new(estimate.clone()));
        }
        Ok(listed)
    }
}

/// A partition without its descriptor, which many share, and its properties, which no scan reads.
fn bare(partition: &Partition) -> Partition {
    Partition { storage: Arc::default(), properties: Default::default(), ..partition.clone() }
}

/// The origins of a changed table's rows, in the order of their numbers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ShippedOrigins(Vec<(Option<Partition>, Option<DataFile>)>);

impl ShippedOrigins {
    pub(crate) fn of(listed: &[ListedTable]) -> Self {
        let origins = listed.iter().find_map(|table| table.files.source.origins.as_ref());
        let all = origins.into_iter().flat_map(|origins| origins.all());
        Self(all.map(|Origin { partition, file }| (partition.as_deref().map(bare), file)).collect())
    }

    /// The target of a change, whose scans give each origin the number that it has on the client.
    pub(crate) fn target(&self, scope: &Scope, table: &Table) -> HiveTable {
        let target = HiveTable::with_origins(scope, table.clone());
        if let Some(origins) = &target.origins {
            for (partition, file) in self.0.iter().cloned() {
                origins.number(Origin { partition: partition.map(Arc::new), file });
            }
        }
        target
    }
}

/// How an operator has cut its files, if it is a scan.
pub(crate) fn pieces_of(operator: &dyn ExecutionPlan) -> Option<impl std::fmt::Debug> {
    FileScan::behind(operator).map(|scan| Vec::from_iter((0..scan.streams()).map(|stream| scan.share(stream))))
}

/// Loads the delete events that these streams need, of those operators that scan a transactional table.
pub(crate) async fn load_deletes(operators: &[(Arc<dyn ExecutionPlan>, Vec<usize>)]) -> Result<()> {
    let mut wanted = HashMap::<usize, (&TableFiles, &Transactions, HashSet<usize>)>::new();
    for (operator, streams) in operators {
        let Some(scan) = FileScan::behind(&**operator) else { continue };
        let (files, Some(transactions)) = (scan.files(), &scan.files().transactions) else { continue };
        let ranges = streams.iter().flat_map(|stream| scan.share(*stream)).flatten();
        let (.., partitions) =
            wanted.entry(Arc::as_ptr(transactions).addr()).or_insert((files, transactions, HashSet::new()));
        partitions.extend(ranges.map(|range| files.files[range.file].partition));
    }
    for (files, transactions, partitions) in wanted.into_values() {
        transactions.load(&files.scope.warehouse, |partition| partitions.contains(&partition)).await?;
    }
    Ok(())
}
