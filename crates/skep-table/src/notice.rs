use std::fmt;

use skep_storage::Location;

const MOST_NAMED: usize = 10;

/// Something that a statement did, or left undone, which its user may not expect.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// Files that others also read went to the trash.
    SharedFilesRemoved {
        /// The table or directory that the statement named.
        subject: String,
        /// The other tables and partitions.
        users: Vec<String>,
    },
    /// Files that others also read were moved to another place.
    SharedFilesMoved {
        /// Where they were.
        from: Location,
        /// The other tables and partitions.
        users: Vec<String>,
    },
    /// The files of this table or directory went to the trash, since the catalog cannot tell who else reads them.
    NotPurged(String),
    /// Files came back from the trash into a directory that had others.
    FilesJoined(Location),
    /// These tables were not in the backup that was restored, and their definitions went to the trash.
    NotInBackup(Vec<String>),
    /// These tables of a restored backup had been dropped or moved since it was made.
    ChangedSinceBackup(Vec<String>),
    /// A dropped table's or partition's directory was left alone.
    DirectoryKept {
        /// The directory.
        location: Location,
        /// What it is or holds.
        what: String,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SharedFilesRemoved { subject, users } => write!(
                f,
                "the files removed from {subject} were also read by {}; they are in the trash (SHOW TRASH)",
                list(users)
            ),
            Self::SharedFilesMoved { from, users } => {
                write!(f, "the files moved from {from} were also read by {}", list(users))
            }
            Self::NotPurged(subject) => write!(
                f,
                "the files of {subject} went to the trash, since the catalog has too many partitions to rule out that \
                 one reads them; PURGE TRASH deletes them for good"
            ),
            Self::FilesJoined(location) => {
                write!(f, "{location} held other files, which are read together with the restored ones")
            }
            Self::NotInBackup(tables) => {
                write!(f, "the backup lacks {}; the files are kept, and UNDROP TABLE brings each back", list(tables))
            }
            Self::ChangedSinceBackup(tables) => write!(
                f,
                "dropped or moved since the backup: {}; their files were not moved back (SHOW TRASH, UNDROP TABLE)",
                list(tables)
            ),
            Self::DirectoryKept { location, what } => {
                write!(f, "the files in {location} are kept: removing it would remove {what}")
            }
        }
    }
}

pub(crate) fn list(names: &[String]) -> String {
    let named = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED { format!("{named} and {} more", names.len() - MOST_NAMED) } else { named }
}
