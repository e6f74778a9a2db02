use super::header::{Kind, SYNC_ESCAPE};
use super::input::Input;
use crate::marked::MarkedJoiner;
use crate::{Joiner, Result, Split};

pub(crate) fn sequence_joiner() -> Box<dyn Joiner> {
    MarkedJoiner::boxed(|file| header_length(Kind::Sequence, file), &SYNC_ESCAPE)
}

pub(crate) fn rcfile_joiner() -> Box<dyn Joiner> {
    MarkedJoiner::boxed(|file| header_length(Kind::Columns, file), &SYNC_ESCAPE)
}

fn header_length(kind: Kind, file: Split) -> Result<u64> {
    let mut input = Input::new(kind);
    input.open(file)?;
    Ok(input.offset())
}
