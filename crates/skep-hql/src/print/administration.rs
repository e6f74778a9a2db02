//! Roles, privileges, transactions, locks and materialized views.

use std::fmt::{self, Display, Formatter};

use super::word::{quoted, text_clause};
use super::{clause, display, flag, list, spaced, spell, tuple};
use crate::ast::{
    Access, CreateMaterializedView, Grant, LockTarget, MaterializedViewAction, Privilege, PrivilegeKind, Rights,
    RoleChoice, Securable, ShowCompactions, Transaction, TransactionMode,
};

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let option = |grant: &Grant| if matches!(grant.rights, Rights::Roles(_)) { "ADMIN" } else { "GRANT" };
        f.write_str(self.name())?;
        match self {
            Self::CreateRole(role) | Self::DropRole(role) | Self::ShowPrincipals(role) => write!(f, " {role}"),
            Self::SetRole(RoleChoice::All) => f.write_str(" ALL"),
            Self::SetRole(RoleChoice::None) => f.write_str(" NONE"),
            Self::SetRole(RoleChoice::Named(role)) => write!(f, " {role}"),
            Self::Grant(grant) => {
                write!(f, " {}{}", grant.rights, list(" TO ", &grant.principals))?;
                if grant.passes_on { write!(f, " WITH {} OPTION", option(grant)) } else { Ok(()) }
            }
            Self::Revoke(grant) => {
                if grant.passes_on {
                    write!(f, " {} OPTION FOR", option(grant))?;
                }
                write!(f, " {}{}", grant.rights, list(" FROM ", &grant.principals))
            }
            Self::ShowGrants { principal, object } => {
                write!(f, "{}{}", clause(" ", principal.as_ref()), clause(" ON ", object.as_ref()))
            }
            Self::ShowRoleGrants(principal) => write!(f, " {principal}"),
            Self::ShowRoles | Self::ShowCurrentRoles => Ok(()),
        }
    }
}

impl Display for Transaction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Start(modes) => list(" ", modes).fmt(f),
            Self::Commit | Self::Rollback => Ok(()),
            Self::SetAutocommit(on) => f.write_str(if *on { " TRUE" } else { " FALSE" }),
            Self::Abort(ids) | Self::AbortCompactions(ids) => spaced(ids).fmt(f),
            Self::Lock { target, exclusive } => {
                write!(f, " {target} {}", if *exclusive { "EXCLUSIVE" } else { "SHARED" })
            }
            Self::Unlock(target) => write!(f, " {target}"),
        }
    }
}

display! {
    Rights => |rights, f| match rights {
        Rights::Roles(roles) => list("ROLE ", roles).fmt(f),
        Rights::Privileges { privileges, object } => {
            write!(f, "{}{}", list("", privileges), clause(" ON ", object.as_ref()))
        }
    };
    Privilege => |privilege, f| write!(f, "{}{}", privilege.kind, tuple(" (", &privilege.columns));
    Securable => |object, f| match object {
        Securable::All => f.write_str("ALL"),
        Securable::Database(name) => write!(f, "DATABASE {name}"),
        Securable::Table { target, columns } => {
            write!(f, "TABLE {}{}{}", target.table, tuple(" (", columns), clause(" ", target.partition.as_ref()))
        }
        Securable::Uri(uri) => write!(f, "URI {}", quoted(uri)),
        Securable::Server(name) => write!(f, "SERVER {name}"),
    };
    LockTarget => |target, f| match target {
        LockTarget::Database(name) => name.fmt(f),
        LockTarget::Table(table) => table.fmt(f),
    };
    ShowCompactions => |show, f| {
        write!(f, "SHOW COMPACTIONS{}", clause(" COMPACTIONID = ", show.id))?;
        write!(f, "{}{}", clause(" DATABASE ", show.database.as_ref()), clause(" ", show.target.as_ref()))?;
        write!(f, "{}{}", text_clause(" POOL ", &show.pool), text_clause(" TYPE ", &show.kind))?;
        text_clause(" STATUS ", &show.status).fmt(f)?;
        write!(f, "{}{}", list(" ORDER BY ", &show.order_by), clause(" ", show.limit))
    };
    CreateMaterializedView => |view, f| {
        write!(f, "CREATE MATERIALIZED VIEW{} {}", flag(view.if_not_exists, " IF NOT EXISTS"), view.name)?;
        write!(f, "{}{}", flag(view.disable_rewrite, " DISABLE REWRITE"), text_clause(" COMMENT ", &view.comment))?;
        tuple(" PARTITIONED ON SPEC (", &view.partition_transforms).fmt(f)?;
        tuple(" PARTITIONED ON (", &view.partitioned_on).fmt(f)?;
        write!(f, "{}{}", tuple(" DISTRIBUTED ON (", &view.distributed_on), tuple(" SORTED ON (", &view.sorted_on))?;
        write!(f, "{}{}", clause(" ", view.row_format.as_ref()), clause(" ", view.stored_by.as_ref()))?;
        write!(f, "{}{}", clause(" STORED AS ", view.stored_as.as_ref()), text_clause(" LOCATION ", &view.location))?;
        write!(f, "{} AS {}", tuple(" TBLPROPERTIES (", &view.properties), view.query)
    };
}

spell! {
    PrivilegeKind {
        All "ALL", Alter "ALTER", Create "CREATE", Delete "DELETE", Drop "DROP", Insert "INSERT", Lock "LOCK",
        Select "SELECT", ShowDatabase "SHOW_DATABASE", Update "UPDATE"
    }
    TransactionMode { Snapshot "ISOLATION LEVEL SNAPSHOT", ReadOnly "READ ONLY", ReadWrite "READ WRITE" }
    MaterializedViewAction { Rebuild "REBUILD", EnableRewrite "ENABLE REWRITE", DisableRewrite "DISABLE REWRITE" }
}
