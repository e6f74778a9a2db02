//! Window functions.

use crate::kit::*;

pub(crate) static DEFINITIONS: &[Definition] = &[];
