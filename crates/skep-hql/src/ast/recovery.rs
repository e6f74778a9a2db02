//! The statements about the trash and about backups, which Hive lacks.

/// A statement that keeps, brings back or gives up an earlier state.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Recovery {
    /// `RESTORE TRASH id`.
    RestoreTrash(i64),
    /// `PURGE TRASH id`.
    PurgeTrashEntry(i64),
    /// `PURGE TRASH [OLDER THAN days DAYS]`.
    PurgeTrash(Option<u32>),
    /// `BACKUP CATALOG TO 'file'`.
    BackUpCatalog(String),
    /// `RESTORE CATALOG FROM 'file'`.
    RestoreCatalog(String),
}

impl Recovery {
    /// The statement's first words.
    pub fn name(&self) -> &'static str {
        match self {
            Self::RestoreTrash(_) => "RESTORE TRASH",
            Self::PurgeTrashEntry(_) | Self::PurgeTrash(_) => "PURGE TRASH",
            Self::BackUpCatalog(_) => "BACKUP CATALOG",
            Self::RestoreCatalog(_) => "RESTORE CATALOG",
        }
    }
}
