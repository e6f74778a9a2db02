//! The roles, users and tables that `GRANT`, `REVOKE` and their `SHOW` statements name.

use skep_catalog::{ADMIN_ROLE, PUBLIC_ROLE, Principal, Table};
use skep_hql::ast::{self, Ident, PrincipalKind, Securable};

use crate::error::At;
use crate::scope::Scope;
use crate::{Error, Result};

pub(crate) fn is_built_in_role(role: &str) -> bool {
    [ADMIN_ROLE, PUBLIC_ROLE].contains(&role)
}

pub(crate) fn known_role(scope: &Scope, name: &Ident) -> Result<String> {
    let role = name.to_lowercase();
    if is_built_in_role(&role) || scope.warehouse.catalog().roles()?.contains(&role) {
        return Ok(role);
    }
    Err(skep_catalog::Error::NoSuchRole(role)).at(name.span)
}

/// A user, or a role that exists.
pub(crate) fn known_principal(scope: &Scope, given: &ast::Principal) -> Result<Principal> {
    match given.kind {
        PrincipalKind::User => Ok(Principal::user(&given.name.value)),
        PrincipalKind::Role => Ok(Principal::role(&known_role(scope, &given.name)?)),
        PrincipalKind::Group => Err(Error::unsupported("a GROUP in place of a USER or ROLE").at(given.name.span)),
    }
}

/// The table or view after `ON`.
pub(crate) fn secured_table(scope: &Scope, object: Option<&Securable>) -> Result<Table> {
    match object {
        Some(Securable::Table { target, columns }) if target.partition.is_none() && columns.is_empty() => {
            let table = scope.table(&target.table)?;
            let refusal = || Error::invalid(format!("{} is temporary, and only this session sees it", table.name));
            if table.temporary { Err(refusal().at(target.table.span())) } else { Ok(table) }
        }
        Some(Securable::Table { .. }) => Err(part_of_table()),
        _ => Err(Error::unsupported("a privilege on anything but a table, a view or a URI")),
    }
}

pub(crate) fn part_of_table() -> Error {
    Error::unsupported("a privilege on columns or partitions, in place of one on a view of them,")
}

/// The right to give, take and list the members of a role.
pub(crate) fn require_admin_option(scope: &Scope, role: &str) -> Result<()> {
    let rights = &scope.rights;
    let is_allowed = rights.is_admin()? || rights.current()?.any(|own| own.role == role && own.admin_option);
    rights.unless(is_allowed, || format!("needs the role {role} WITH ADMIN OPTION, or SET ROLE ADMIN"))
}
