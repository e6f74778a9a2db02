//! Cutting a scan into pieces of about equal work: large files are split, and small ones go together.

use std::ops::Range;

/// What opening a file costs, in the bytes that could be decoded meanwhile.
pub(super) const OPENING_COST: u64 = 16 << 10;

/// Smaller pieces make small batches, and larger ones leave threads idle at the end.
const PIECE_BYTES: Range<u64> = 1 << 20..8 << 20;

/// The largest piece on a distant store, where each costs the server a request.
const DISTANT_PIECE_BYTES: u64 = 48 << 20;
/// Each thread may hold two such pieces, and all together take at most this fraction of the memory limit.
const DISTANT_SHARES: u64 = 8;

/// The most pieces that a small `split.maxsize` can ask for.
const MOST_FORCED_PIECES: u64 = 4096;

/// The rows of one file that start in a range of bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct FileRange {
    pub(super) file: usize,
    pub(super) bytes: Range<u64>,
}

/// What a thread takes on at a time.
pub(super) type Piece = Vec<FileRange>;

/// The size of piece that gives each thread several, within Hadoop's setting for the largest split.
/// `download_memory` is the memory limit if the files are on a distant store, and otherwise 0.
pub(super) fn piece_bytes(work: u64, threads: usize, largest_split: u64, download_memory: u64) -> u64 {
    let largest = (download_memory / (2 * DISTANT_SHARES * threads as u64)).clamp(PIECE_BYTES.end, DISTANT_PIECE_BYTES);
    let fair = (work / (4 * threads as u64)).clamp(PIECE_BYTES.start, largest);
    fair.min(largest_split.max(work / MOST_FORCED_PIECES)).max(1)
}

/// Pieces that cover the files in order. Each file comes with its size and whether it can be split.
pub(super) fn cut(files: impl Iterator<Item = (u64, bool)>, piece_bytes: u64) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut room = 0;
    for (file, (size, splittable)) in files.enumerate().filter(|(_, (size, _))| *size > 0) {
        let step = if splittable { size.div_ceil(size.div_ceil(piece_bytes)) } else { size };
        for start in (0..size.div_ceil(step)).map(|part| part * step) {
            let range = FileRange { file, bytes: start..size.min(start + step) };
            let cost = step + OPENING_COST;
            match pieces.last_mut() {
                Some(piece) if cost <= room => piece.push(range),
                _ => {
                    pieces.push(vec![range]);
                    room = piece_bytes;
                }
            }
            room = room.saturating_sub(cost);
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_files_are_split_and_small_ones_share_a_piece() {
        let files = [(250_000, true), (0, true), (10, true), (10, true), (250_000, false)];
        let pieces: Vec<Vec<_>> = cut(files.into_iter(), 100_000)
            .into_iter()
            .map(|piece| piece.into_iter().map(|range| (range.file, range.bytes)).collect())
            .collect();
        let expected = [
            vec![(0, 0..83_334)],
            vec![(0, 83_334..166_668)],
            vec![(0, 166_668..250_000)],
            vec![(2, 0..10), (3, 0..10)],
            vec![(4, 0..250_000)],
        ];
        assert_eq!(pieces, expected);
    }

    #[test]
    fn a_tiny_split_setting_cannot_ask_for_endless_pieces() {
        assert_eq!(piece_bytes(100, 2, 6, 0), 6);
        assert_eq!(piece_bytes(1 << 30, 2, 6, 0), (1 << 30) / MOST_FORCED_PIECES);
        assert_eq!(piece_bytes(1 << 40, 2, u64::MAX, 0), PIECE_BYTES.end);
    }
}
