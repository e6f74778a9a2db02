//! One column of a table, put together from the primitive columns of a file.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, StructArray, UInt32Array, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, Fields};
use parquet::file::metadata::RowGroupMetaData;
use parquet::schema::types::SchemaDescriptor;
use skep_types::{Column, HiveType, StructField};

use super::chunk::{Chunk, Entries};
use super::corrupt;
use super::footer::{Input, chunk_range};
use super::leaf::Leaf;
use super::schema::{Kind, Node};
use crate::carrier::{arrow_type, build_list, struct_fields};
use crate::evolution::{Clock, Matching, build_map};
use crate::sieve::Decoded;
use crate::value::Zone;
use crate::{Error, Result};

/// What decides how a file's columns become a table's.
pub(super) struct Reading<'a> {
    pub(super) schema: &'a SchemaDescriptor,
    pub(super) clock: Clock,
    pub(super) zone: Zone,
}

pub(super) struct ColumnReader {
    shape: Shape,
    pub(super) chunks: Vec<Chunk>,
}

/// A position in [`ColumnReader::chunks`].
type ChunkIndex = usize;

enum Shape {
    Missing(DataType),
    /// The offset of the row group, which is all that Parquet has for the offset of a row.
    RowOffset(i64),
    Leaf(ChunkIndex),
    Struct(Levels, Fields, Vec<Shape>),
    List(Levels, Box<Shape>),
    Map(Levels, Box<[Shape; 2]>),
}

/// Any leaf inside a part has levels that show where the part is NULL and how long it is.
#[derive(Clone, Copy)]
struct Levels {
    chunk: ChunkIndex,
    defined: u32,
}

/// The entries that start a value of some part: those that repeat no deeper than it lies, in lists that are not empty.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    least_definition: u32,
}

impl ColumnReader {
    pub(super) fn row_offset() -> Self {
        Self { shape: Shape::RowOffset(0), chunks: Vec::new() }
    }

    pub(super) fn new(stored: Option<&Node>, wanted: &Column, reading: &Reading) -> Result<Self> {
        let mut planner = Planner { name: &wanted.name, reading, chunks: Vec::new() };
        Ok(Self { shape: planner.shape(stored, &wanted.hive_type)?, chunks: planner.chunks })
    }

    pub(super) fn is_missing(&self) -> bool {
        matches!(self.shape, Shape::Missing(_))
    }

    /// The file's column, if this one is primitive.
    pub(super) fn leaf(&self) -> Option<&Leaf> {
        matches!(self.shape, Shape::Leaf(_)).then(|| &self.chunks[0].leaf)
    }

    pub(super) fn start(&mut self, group: &RowGroupMetaData) -> Result<()> {
        if let Shape::RowOffset(offset) = &mut self.shape {
            *offset = chunk_range(group.column(0)).start.cast_signed();
        }
        self.chunks.iter_mut().try_for_each(|chunk| chunk.start(group))
    }

    /// These rows, or the ones that `picks` counts from their start. Each call must ask for later rows than the last.
    pub(super) fn read(
        &mut self,
        input: &mut Input,
        rows: Range<usize>,
        picks: Option<&UInt32Array>,
    ) -> Result<Decoded> {
        let wanted = picks.map_or(rows.len(), Array::len);
        Ok(Decoded::Array(match &self.shape {
            Shape::Missing(data_type) => new_null_array(data_type, wanted),
            Shape::RowOffset(offset) => Arc::new(Int64Array::from_value(*offset, wanted)),
            Shape::Leaf(_) => return self.chunks[0].read(input, rows, picks.map(|picks| &picks.values()[..])),
            nested => {
                let entries = self.chunks.iter_mut().map(|chunk| chunk.read_nested(input, rows.clone()));
                let mut assembly = Assembly { entries: entries.collect::<Result<_>>()?, chunks: &self.chunks };
                let all = assembly.array(nested, Place::default(), rows.len())?;
                picks.map_or(Ok(Arc::clone(&all)), |picks| take(&all, picks, None))?
            }
        }))
    }
}

struct Planner<'a> {
    name: &'a str,
    reading: &'a Reading<'a>,
    chunks: Vec<Chunk>,
}

impl Planner<'_> {
    fn shape(&mut self, stored: Option<&Node>, wanted: &HiveType) -> Result<Shape> {
        let Some((stored, first_leaf)) = stored.and_then(|stored| Some((stored, first_leaf(stored)?))) else {
            return Ok(Shape::Missing(arrow_type(wanted)));
        };
        let levels = Levels { chunk: self.chunks.len(), defined: stored.defined };
        let shape = match (&stored.kind, wanted) {
            (Kind::Leaf(position), _) if wanted.is_primitive() => return self.leaf(*position, wanted),
            (Kind::Struct(parts), HiveType::Struct(fields)) => self.structure(levels, parts, fields)?,
            (Kind::Struct(parts), HiveType::Array(_) | HiveType::Map(..)) if lacks_annotation(stored, parts) => {
                self.shape(parts.first(), wanted)?
            }
            (Kind::List { element, .. }, HiveType::Array(wanted)) => {
                let element = match (&element.kind, &**wanted) {
                    // The repeated group was the element itself, not a wrapper of it.
                    (Kind::Leaf(_) | Kind::List { .. }, HiveType::Struct(fields)) => self.structure(
                        Levels { defined: stored.defined + 1, ..levels },
                        std::slice::from_ref(element),
                        fields,
                    )?,
                    (Kind::Struct(parts), _) if parts.len() == 1 && wanted.is_primitive() => {
                        self.shape(parts.first(), wanted)?
                    }
                    _ => self.shape(Some(element), wanted)?,
                };
                Shape::List(levels, Box::new(element))
            }
            (Kind::List { element, .. }, HiveType::Map(key, value)) if let Kind::Struct(parts) = &element.kind => {
                Shape::Map(levels, Box::new([self.shape(parts.first(), key)?, self.shape(parts.get(1), value)?]))
            }
            _ => {
                let found = stored.hive_type(self.reading.schema).to_string();
                return Err(Error::Inconvertible { column: self.name.into(), found, expected: wanted.clone() });
            }
        };
        if self.chunks.len() == levels.chunk {
            self.leaf(first_leaf, &HiveType::Void)?;
        }
        Ok(shape)
    }

    fn structure(&mut self, levels: Levels, parts: &[Node], fields: &[StructField]) -> Result<Shape> {
        let found =
            Matching::ByName.positions(parts.iter().map(|part| &*part.name), fields.iter().map(|field| &*field.name));
        let shapes =
            found.into_iter().zip(fields).map(|(at, field)| self.shape(at.map(|at| &parts[at]), &field.hive_type));
        Ok(Shape::Struct(levels, struct_fields(fields), shapes.collect::<Result<_>>()?))
    }

    fn leaf(&mut self, position: usize, wanted: &HiveType) -> Result<Shape> {
        let (Reading { schema, clock, zone }, wanted) = (self.reading, Column::new(self.name, wanted.clone()));
        self.chunks.push(Chunk::new(Leaf::new(position, &schema.columns()[position], &wanted, *clock, *zone)?));
        Ok(Shape::Leaf(self.chunks.len() - 1))
    }
}

/// A group of just a repeated field is a list or a map that lacks its annotation.
fn lacks_annotation(group: &Node, parts: &[Node]) -> bool {
    matches!(parts, [Node { kind: Kind::List { .. }, defined, .. }] if *defined == group.defined)
}

fn first_leaf(node: &Node) -> Option<usize> {
    match &node.kind {
        Kind::Leaf(position) => Some(*position),
        Kind::Struct(parts) => parts.iter().find_map(first_leaf),
        Kind::List { element, .. } => first_leaf(element),
    }
}

struct Assembly<'a> {
    entries: Vec<Entries>,
    chunks: &'a [Chunk],
}

impl Assembly<'_> {
    fn array(&mut self, shape: &Shape, place: Place, length: usize) -> Result<ArrayRef> {
        Ok(match shape {
            Shape::Missing(data_type) => new_null_array(data_type, length),
            Shape::RowOffset(offset) => Arc::new(Int64Array::from_value(*offset, length)),
            &Shape::Leaf(chunk) => {
                let leaf = &self.chunks[chunk].leaf;
                let present = self.present(Levels { chunk, defined: leaf.levels[1] }, place, length)?;
                std::mem::take(&mut self.entries[chunk].values).finish(leaf, Some(present))?.array()?
            }
            Shape::Struct(levels, fields, parts) => {
                let present = Some(self.present(*levels, place, length)?).filter(|present| present.null_count() > 0);
                let parts = parts.iter().map(|part| self.array(part, place, length)).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), parts, present, length)?)
            }
            Shape::List(levels, element) => {
                let (offsets, present, [elements]) = self.list(*levels, place, length, [element])?;
                build_list(offsets, elements, present)?
            }
            Shape::Map(levels, parts) => {
                let (offsets, present, [keys, values]) = self.list(*levels, place, length, parts.each_ref())?;
                build_map(&offsets, keys, values, present)?
            }
        })
    }

    fn levels(&self, chunk: ChunkIndex) -> impl Iterator<Item = (u32, u32)> {
        let entries = &self.entries[chunk];
        entries.repetitions.iter().copied().zip(entries.definitions.iter().copied())
    }

    fn present(&self, levels: Levels, place: Place, length: usize) -> Result<NullBuffer> {
        let highest = self.chunks[levels.chunk].leaf.levels;
        let starts = self.levels(levels.chunk).filter(|&(repetition, definition)| place.holds(repetition, definition));
        let present: NullBuffer = starts.map(|(_, definition)| definition >= levels.defined).collect();
        let is_valid = |(repetition, definition)| repetition <= highest[0] && definition <= highest[1];
        if present.len() != length || !self.levels(levels.chunk).all(is_valid) {
            return Err(corrupt("the levels of a nested column do not fit together"));
        }
        Ok(present)
    }

    fn list<const PARTS: usize>(
        &mut self,
        levels: Levels,
        place: Place,
        length: usize,
        parts: [&Shape; PARTS],
    ) -> Result<(OffsetBuffer<i32>, Option<NullBuffer>, [ArrayRef; PARTS])> {
        let present = Some(self.present(levels, place, length)?).filter(|present| present.null_count() > 0);
        let inside = Place { depth: place.depth + 1, least_definition: levels.defined + 1 };
        let (mut offsets, mut elements) = (Vec::with_capacity(length + 1), 0);
        for (repetition, definition) in self.levels(levels.chunk) {
            if place.holds(repetition, definition) {
                offsets.push(elements);
            }
            elements += i32::from(inside.holds(repetition, definition));
        }
        offsets.push(elements);
        let parts = parts.iter().map(|part| self.array(part, inside, elements as usize)).collect::<Result<Vec<_>>>()?;
        Ok((OffsetBuffer::new(offsets.into()), present, parts.try_into().expect("an array for each part")))
    }
}

impl Place {
    #[inline]
    fn holds(self, repetition: u32, definition: u32) -> bool {
        repetition <= self.depth && definition >= self.least_definition
    }
}
