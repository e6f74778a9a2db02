//! Roles and privileges.

use super::{Ident, Principal, TablePartition};

/// A statement about who may do what.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Access {
    /// `CREATE ROLE name`.
    CreateRole(Ident),
    /// `DROP ROLE name`.
    DropRole(Ident),
    /// `SET ROLE`.
    SetRole(RoleChoice),
    /// `GRANT ... TO ... [WITH GRANT OPTION | WITH ADMIN OPTION]`.
    Grant(Grant),
    /// `REVOKE [GRANT OPTION FOR | ADMIN OPTION FOR] ... FROM ...`.
    Revoke(Grant),
    /// `SHOW GRANT [principal] [ON object]`.
    ShowGrants {
        /// Whose privileges.
        principal: Option<Principal>,
        /// On what.
        object: Option<Securable>,
    },
    /// `SHOW ROLE GRANT principal`.
    ShowRoleGrants(Principal),
    /// `SHOW PRINCIPALS role`.
    ShowPrincipals(Ident),
    /// `SHOW ROLES`.
    ShowRoles,
    /// `SHOW CURRENT ROLES`.
    ShowCurrentRoles,
}

impl Access {
    /// The statement's name, such as `SHOW GRANT`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::CreateRole(_) => "CREATE ROLE",
            Self::DropRole(_) => "DROP ROLE",
            Self::SetRole(_) => "SET ROLE",
            Self::Grant(_) => "GRANT",
            Self::Revoke(_) => "REVOKE",
            Self::ShowGrants { .. } => "SHOW GRANT",
            Self::ShowRoleGrants(_) => "SHOW ROLE GRANT",
            Self::ShowPrincipals(_) => "SHOW PRINCIPALS",
            Self::ShowRoles => "SHOW ROLES",
            Self::ShowCurrentRoles => "SHOW CURRENT ROLES",
        }
    }
}

/// The roles that `SET ROLE` takes up.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RoleChoice {
    /// `ALL`.
    All,
    /// `NONE`.
    None,
    /// One role.
    Named(Ident),
}

/// What is given or taken, and who gets or loses it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Grant {
    /// The privileges or roles.
    pub rights: Rights,
    /// Their holders.
    pub principals: Vec<Principal>,
    /// Whether the right to pass them on is given too, or is all that is taken.
    pub passes_on: bool,
}

/// What a [`Grant`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Rights {
    /// Membership of roles.
    Roles(Vec<Ident>),
    /// `privileges [ON object]`.
    Privileges {
        /// What may be done.
        privileges: Vec<Privilege>,
        /// To what, if not to everything.
        object: Option<Securable>,
    },
}

/// `kind [(columns)]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Privilege {
    /// What may be done.
    pub kind: PrivilegeKind,
    /// The columns that it is limited to.
    pub columns: Vec<Ident>,
}

/// A sort of [`Privilege`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PrivilegeKind {
    /// `ALL`.
    All,
    /// `ALTER`.
    Alter,
    /// `CREATE`.
    Create,
    /// `DELETE`.
    Delete,
    /// `DROP`.
    Drop,
    /// `INSERT`.
    Insert,
    /// `LOCK`.
    Lock,
    /// `SELECT`.
    Select,
    /// `SHOW_DATABASE`.
    ShowDatabase,
    /// `UPDATE`.
    Update,
}

/// What follows `ON`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Securable {
    /// `ALL`, in `SHOW GRANT`.
    All,
    /// `DATABASE name`.
    Database(Ident),
    /// `[TABLE] name [(columns)] [PARTITION (...)]`.
    Table {
        /// The table, view or partition.
        target: TablePartition,
        /// Some of its columns, in `SHOW GRANT`.
        columns: Vec<Ident>,
    },
    /// `URI 'uri'`.
    Uri(String),
    /// `SERVER name`.
    Server(Ident),
}
