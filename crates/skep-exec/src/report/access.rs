//! `SHOW GRANT` and the statements that list roles.

use std::collections::BTreeSet;

use skep_catalog::{ADMIN_ROLE, Grant, PUBLIC_ROLE, Principal, Privilege, Table};
use skep_hql::ast::{self, Ident, Securable};
use skep_types::HiveType;

use super::owner_type;
use crate::access::names::{known_principal, known_role, require_admin_option, secured_table};
use crate::error::At;
use crate::scope::Scope;
use crate::{Result, Rows};

const GRANT_COLUMNS: [&str; 10] = [
    "database",
    "table",
    "partition",
    "column",
    "principal_name",
    "principal_type",
    "privilege",
    "grant_option",
    "grant_time",
    "grantor",
];

/// Sorted rows, with Hive's types for the two columns that are not text.
fn sorted<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<Rows> {
    Ok(Rows::text(names, BTreeSet::from_iter(rows)).retyped(|name| match name {
        "grant_option" => HiveType::Boolean,
        "grant_time" => HiveType::BigInt,
        _ => HiveType::String,
    }))
}

fn milliseconds(seconds: u64) -> String {
    seconds.saturating_mul(1000).to_string()
}

/// A user may ask about their own name and roles.
fn asked_about(scope: &Scope, given: &ast::Principal) -> Result<Principal> {
    let (rights, principal) = (&scope.rights, known_principal(scope, given)?);
    if principal != rights.user && !(principal.is_role && rights.belongs_to(&principal.name)?) {
        rights.require_admin(&format!("the grants of {}", principal.name)).at(given.name.span)?;
    }
    Ok(principal)
}

pub(crate) fn grants(scope: &Scope, principal: Option<&ast::Principal>, object: Option<&Securable>) -> Result<Rows> {
    let (rights, catalog) = (&scope.rights, scope.warehouse.catalog());
    let wanted = principal.map(|given| asked_about(scope, given)).transpose()?;
    let (tables, mut prefixes) = match object {
        None | Some(Securable::All) => (all_tables(scope)?, catalog.location_grants()?),
        Some(Securable::Uri(_)) => (Vec::new(), catalog.location_grants()?),
        Some(_) => (vec![secured_table(scope, object)?], Vec::new()),
    };
    let is_owner = matches!(object, Some(Securable::Table { .. })) && rights.is_owner(&tables[0].owner)?;
    if wanted.is_none() && !is_owner {
        rights.require_admin("SHOW GRANT without a USER or ROLE")?;
    }
    if let Some(Securable::Uri(text)) = object {
        let location = scope.location(text)?;
        let real = if rights.is_admin()? { scope.warehouse.storage().canonical(&location)? } else { location };
        prefixes.retain(|grant| skep_storage::Location::parse(&grant.prefix).is_ok_and(|it| it.contains(&real)));
    }
    let mut rows = Vec::new();
    let mut add =
        |[database, table]: [&str; 2], holder: &Principal, privilege, option: bool, granted, grantor: &str| {
            let (option, granted) = (option.to_string(), milliseconds(granted));
            let row =
                [database, table, "", "", &holder.name, owner_type(holder), privilege, &option, &granted, grantor];
            rows.extend(wanted.as_ref().is_none_or(|wanted| wanted == holder).then(|| row.map(String::from)));
        };
    for table in &tables {
        let mut stored = catalog.table_grants(table)?;
        stored.retain(|grant| grant.holder != table.owner);
        for Grant { holder, privilege, grantor, grant_option, granted } in stored.into_iter().chain(of_owner(table)) {
            let name = [table.name.database().as_str(), table.name.table()];
            add(name, &holder, privilege.name(), grant_option, granted, &grantor);
        }
    }
    for grant in &prefixes {
        add([&grant.prefix, ""], &grant.holder, "ALL", false, grant.granted, &grant.grantor);
    }
    sorted(GRANT_COLUMNS, rows)
}

/// What Hive grants to whoever creates a table, and an owner has here without any record.
fn of_owner(table: &Table) -> impl Iterator<Item = Grant> {
    Privilege::ALL.into_iter().map(|privilege| Grant {
        holder: table.owner.clone(),
        privilege,
        grantor: table.owner.name.clone(),
        grant_option: true,
        granted: table.created,
    })
}

fn all_tables(scope: &Scope) -> Result<Vec<Table>> {
    let (catalog, mut tables) = (scope.warehouse.catalog(), Vec::new());
    for database in catalog.databases()? {
        for (name, _) in catalog.table_names(&database.name)? {
            tables.extend(catalog.table(&name)?);
        }
    }
    Ok(tables)
}

pub(crate) fn role_grants(scope: &Scope, principal: &ast::Principal) -> Result<Rows> {
    let memberships = scope.rights.roles_of(&asked_about(scope, principal)?)?.into_iter();
    let rows = memberships.map(|it| [it.role, it.admin_option.to_string(), milliseconds(it.granted), it.grantor]);
    sorted(["role", "grant_option", "grant_time", "grantor"], rows)
}

pub(crate) fn principals(scope: &Scope, role: &Ident) -> Result<Rows> {
    require_admin_option(scope, &role.to_lowercase()).at(role.span)?;
    let rows = scope.rights.members_of(&known_role(scope, role)?)?.into_iter().map(|it| {
        let (kind, option) = (owner_type(&it.member).into(), it.admin_option.to_string());
        [it.member.name, kind, option, it.grantor, "USER".into(), milliseconds(it.granted)]
    });
    sorted(["principal_name", "principal_type", "grant_option", "grantor", "grantor_type", "grant_time"], rows)
}

pub(crate) fn roles(scope: &Scope) -> Result<Rows> {
    scope.rights.require_admin("SHOW ROLES")?;
    let names = scope.warehouse.catalog().roles()?.into_iter().chain([ADMIN_ROLE, PUBLIC_ROLE].map(String::from));
    sorted(["role"], names.map(|name| [name]))
}

pub(crate) fn current_roles(scope: &Scope) -> Result<Rows> {
    let rights = &scope.rights;
    let taken_freely = rights.chosen().filter(|_| !rights.is_served());
    let names = rights.current()?.map(|membership| membership.role.as_str()).chain(taken_freely);
    sorted(["role"], names.map(|name| [name.into()]))
}
