//! Listing many directories in few requests.
//!
//! One page of a flat listing covers hundreds of small partitions that lie side by side. Where it covers few, because
//! they are large or far apart, each directory is listed by itself.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::{CONCURRENT_REQUESTS, Objects, prefix_of};
use crate::bucket::{Bucket, Object, Paging, Query};
use crate::{FileInfo, Location, Result, is_hidden};

/// How many directories one chain of pages takes on. Chains run side by side.
const LONGEST_RUN: usize = 250;
/// A page is worth its size if it covers this many directories.
const WORTHWHILE: usize = 8;

type Buckets<'a> = dyn Fn(&Location) -> Result<Arc<dyn Bucket>> + Sync + 'a;

struct Wanted<'a> {
    position: usize,
    directory: &'a Location,
    prefix: String,
}

pub(crate) async fn data_files(directories: &[Location], buckets: &Buckets<'_>) -> Result<Vec<Vec<FileInfo>>> {
    let wanted = |(position, directory)| Wanted { position, directory, prefix: prefix_of(directory) };
    let mut wanted: Vec<_> = directories.iter().enumerate().map(wanted).collect();
    wanted.sort_by_cached_key(|each| each.directory.child(""));
    let by_store = wanted.chunk_by(|a, b| a.directory.is_on_store_of(b.directory));
    let runs: Vec<_> = by_store.flat_map(|store| store.chunks(LONGEST_RUN)).collect();
    let sweeps = stream::iter(0..runs.len()).map(|index| sweep(runs[index], buckets));
    let swept: Vec<_> = sweeps.buffered(CONCURRENT_REQUESTS).try_collect().await?;

    let (mut listings, mut left) = (vec![Vec::new(); directories.len()], Vec::new());
    for (run, found) in runs.iter().zip(swept) {
        left.extend(&run[found.len()..]);
        run.iter().zip(found).for_each(|(each, files)| listings[each.position] = files);
    }
    let lists = stream::iter(0..left.len()).map(|index| left[index].list(buckets));
    let listed: Vec<_> = lists.buffered(CONCURRENT_REQUESTS).try_collect().await?;
    left.iter().zip(listed).for_each(|(each, files)| listings[each.position] = files);
    Ok(listings)
}

/// The files of the first directories of a run, for as long as whole pages pay.
async fn sweep(mut run: &[Wanted<'_>], buckets: &Buckets<'_>) -> Result<Vec<Vec<FileInfo>>> {
    let (bucket, mut found) = (buckets(run[0].directory)?, Vec::new());
    let is_ordered = bucket.paging() == Paging::Ordered;
    while run.len() >= WORTHWHILE {
        let (first, last) = (run.iter().map(Wanted::key).min().unwrap_or_default(), &run[run.len() - 1].prefix);
        let shared = first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        let just_before = &first[..first.floor_char_boundary(first.len().saturating_sub(1))];
        let after = Some(just_before).filter(|after| is_ordered && after.len() > shared);
        // Access may be granted to the directories and not to what is around them. Any other fault will show again.
        let Ok(mut page) = bucket.list(Query { prefix: &first[..shared], after, ..Query::default() }).await else {
            break;
        };
        page.objects.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let end = page.objects.last().map(|object| &object.key).filter(|_| is_ordered);
        let is_passed = |each: &Wanted| end.is_some_and(|end| *end > each.prefix && !end.starts_with(&each.prefix));
        let covered = run.iter().take_while(|each| page.next.is_none() || is_passed(each)).count();
        found.extend(run[..covered].iter().map(|each| {
            if let Ok(own) = page.objects.binary_search_by(|object| object.key.as_str().cmp(each.key()))
                && let Some(file) = each.as_file(&page.objects[own])
            {
                return vec![file];
            }
            let rest = &page.objects[page.objects.partition_point(|object| object.key < each.prefix)..];
            each.files(&rest[..rest.partition_point(|object| object.key.starts_with(&each.prefix))])
        }));
        run = &run[covered..];
        if covered < WORTHWHILE {
            break;
        }
    }
    Ok(found)
}

impl Wanted<'_> {
    async fn list(&self, buckets: &Buckets<'_>) -> Result<Vec<FileInfo>> {
        let objects = Objects(buckets(self.directory)?);
        match objects.below(self.directory, None).await? {
            none if none.is_empty() => {
                Ok(Vec::from_iter(objects.head(self.directory).await?.and_then(|(own, _)| self.as_file(&own))))
            }
            below => Ok(self.files(&below)),
        }
    }

    fn key(&self) -> &str {
        &self.directory.path()[1..]
    }

    /// As in Hive, a location that names a file gives that file.
    fn as_file(&self, own: &Object) -> Option<FileInfo> {
        (own.size > 0).then(|| own.file(self.directory.clone()))
    }

    fn files(&self, objects: &[Object]) -> Vec<FileInfo> {
        let paths = objects.iter().map(|object| (object, &object.key[self.prefix.len()..]));
        let visible = paths.filter(|(object, path)| !object.is_marker() && !path.split('/').any(is_hidden));
        visible.map(|(object, path)| object.file(self.directory.child(path))).collect()
    }
}
