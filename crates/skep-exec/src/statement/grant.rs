//! `GRANT`, `REVOKE` and the statements about roles. They are checked even where grants are not enforced, since what
//! they store outlasts that.

use skep_catalog::{
    AccessChange, Change, Grant, LocationGrant, Membership, PUBLIC_ROLE, Principal, Privilege, Table, now,
};
use skep_hql::ast::{self, Access, Ident, PrivilegeKind, Rights, RoleChoice, Securable};

use crate::access::Roles;
use crate::access::names::{
    is_built_in_role, known_principal, known_role, part_of_table, require_admin_option, secured_table,
};
use crate::error::At;
use crate::scope::Scope;
use crate::{Error, Result, Rows, report};

const RESERVED_ROLES: [&str; 3] = ["all", "default", "none"];

pub(super) fn run(scope: &Scope, access: &Access) -> Result<Rows> {
    let changes = match access {
        Access::ShowGrants { principal, object } => return report::grants(scope, principal.as_ref(), object.as_ref()),
        Access::ShowRoleGrants(principal) => return report::role_grants(scope, principal),
        Access::ShowPrincipals(role) => return report::principals(scope, role),
        Access::ShowRoles => return report::roles(scope),
        Access::ShowCurrentRoles => return report::current_roles(scope),
        // The session takes up its roles itself.
        Access::SetRole(_) => return Ok(Rows::none()),
        Access::CreateRole(name) | Access::DropRole(name) => vec![role_change(scope, access, name).at(name.span)?],
        Access::Grant(grant) => Request { scope, gives: true, is_of_option: grant.passes_on }.changes(grant)?,
        Access::Revoke(grant) => Request { scope, gives: false, is_of_option: grant.passes_on }.changes(grant)?,
    };
    scope.require_writable(access.name())?;
    scope.warehouse.catalog().apply(&Vec::from_iter(changes.into_iter().map(Change::Access)))?;
    Ok(Rows::none())
}

/// What `SET ROLE` comes to.
pub(crate) fn choose_roles(scope: &Scope, choice: &RoleChoice) -> Result<Roles> {
    Ok(match choice {
        RoleChoice::All => Roles::All,
        RoleChoice::None => Roles::None,
        RoleChoice::Named(name) => {
            let (rights, role) = (&scope.rights, name.to_lowercase());
            let is_member =
                if rights.is_served() { rights.belongs_to(&role)? } else { known_role(scope, name).map(|_| true)? };
            rights.unless(is_member, || format!("does not belong to the role {role}")).at(name.span)?;
            Roles::One(role)
        }
    })
}

fn role_change(scope: &Scope, access: &Access, name: &Ident) -> Result<AccessChange> {
    scope.rights.require_admin(access.name())?;
    let role = name.to_lowercase();
    match access {
        Access::CreateRole(_) if role.is_empty() || RESERVED_ROLES.contains(&role.as_str()) => {
            Err(Error::invalid(format!("a role cannot have the name `{role}`")))
        }
        Access::CreateRole(_) => Ok(AccessChange::CreateRole(role)),
        _ if is_built_in_role(&role) => Err(Error::invalid(format!("the role {role} cannot be dropped"))),
        _ => Ok(AccessChange::DropRole(role)),
    }
}

/// One `GRANT` or `REVOKE`.
struct Request<'a> {
    scope: &'a Scope,
    gives: bool,
    /// Whether the right to pass on is given too, or is all that is taken.
    is_of_option: bool,
}

impl Request<'_> {
    fn changes(&self, grant: &ast::Grant) -> Result<Vec<AccessChange>> {
        let scope = self.scope;
        let holders = grant.principals.iter().map(|given| known_principal(scope, given)).collect::<Result<Vec<_>>>()?;
        let mut changes = Vec::new();
        match &grant.rights {
            Rights::Roles(names) => {
                for name in names {
                    for holder in &holders {
                        changes.push(self.membership(name, holder).at(name.span)?);
                    }
                }
            }
            Rights::Privileges { privileges, object: Some(Securable::Uri(text)) } => {
                if grant.passes_on
                    || privileges.iter().any(|it| it.kind != PrivilegeKind::All || !it.columns.is_empty())
                {
                    return Err(Error::invalid("the one privilege on a URI is ALL, without the grant option"));
                }
                for holder in holders {
                    changes.push(self.location(text, holder)?);
                }
            }
            Rights::Privileges { privileges, object } => {
                let table = secured_table(scope, object.as_ref())?;
                let stored = scope.warehouse.catalog().table_grants(&table)?;
                for holder in &holders {
                    for given in privileges {
                        changes.extend(self.privileges(&table, &stored, holder, given)?);
                    }
                }
            }
        }
        Ok(changes)
    }

    fn grantor(&self) -> String {
        self.scope.rights.user.name.clone()
    }

    fn membership(&self, name: &Ident, member: &Principal) -> Result<AccessChange> {
        let (rights, role) = (&self.scope.rights, name.to_lowercase());
        require_admin_option(self.scope, &role)?;
        if known_role(self.scope, name)? == PUBLIC_ROLE {
            return Err(Error::invalid("everybody has the role public"));
        }
        let present = self.scope.warehouse.catalog().memberships(member)?.into_iter().find(|it| it.role == role);
        if !self.gives {
            let present = present.ok_or_else(|| Error::invalid(format!("{} was not granted {role}", member.name)))?;
            return Ok(match self.is_of_option {
                true => AccessChange::PutMembership(Membership { admin_option: false, ..present }),
                false => AccessChange::RemoveMembership { role, member: member.clone() },
            });
        }
        let is_above = |above: &Membership| above.role == member.name;
        if member.is_role && (member.name == role || rights.all_roles_of(&Principal::role(&role))?.iter().any(is_above))
        {
            return Err(Error::invalid(format!("the role {role} would be a member of itself")));
        }
        let new =
            Membership { role, member: member.clone(), grantor: self.grantor(), admin_option: false, granted: now() };
        let mut membership = present.unwrap_or(new);
        membership.admin_option |= self.is_of_option;
        Ok(AccessChange::PutMembership(membership))
    }

    fn location(&self, text: &str, holder: Principal) -> Result<AccessChange> {
        self.scope.rights.require_admin("a privilege on a URI")?;
        let (named, granted) = (self.scope.location(text)?, self.scope.warehouse.catalog().location_grants()?);
        let is_granted = |prefix: &str| granted.iter().any(|grant| grant.holder == holder && grant.prefix == prefix);
        // What SHOW GRANT gives can be revoked even after its store or its links have changed.
        let is_stored = !self.gives && is_granted(named.as_str());
        let prefix = if is_stored { named } else { self.scope.warehouse.storage().canonical(&named)? }.to_string();
        if self.gives {
            Ok(AccessChange::PutLocationGrant(LocationGrant {
                holder,
                prefix,
                grantor: self.grantor(),
                granted: now(),
            }))
        } else if is_granted(&prefix) {
            Ok(AccessChange::RemoveLocationGrant { holder, prefix })
        } else {
            Err(Error::invalid(format!("{} was not granted the URI {prefix}", holder.name)))
        }
    }

    fn privileges(
        &self,
        table: &Table,
        stored: &[Grant],
        holder: &Principal,
        given: &ast::Privilege,
    ) -> Result<Vec<AccessChange>> {
        let mut changes = Vec::new();
        for &privilege in privileges_of(given)? {
            let present = stored.iter().find(|grant| grant.holder == *holder && grant.privilege == privilege).cloned();
            changes.extend(match self.gives {
                true => Some(self.give(table, holder, privilege, present)?),
                false => self.take(table, present)?,
            });
        }
        if changes.is_empty() {
            let name = &table.name;
            return Err(Error::invalid(match *holder == table.owner {
                true => format!("{} owns {name}, and has every privilege until SET OWNER", holder.name),
                false => format!("{} was granted no such privilege on {name}", holder.name),
            }));
        }
        Ok(changes)
    }

    fn give(
        &self,
        table: &Table,
        holder: &Principal,
        privilege: Privilege,
        present: Option<Grant>,
    ) -> Result<AccessChange> {
        self.scope.rights.require_option(table, privilege)?;
        let new =
            Grant { holder: holder.clone(), privilege, grantor: self.grantor(), grant_option: false, granted: now() };
        let mut grant = present.unwrap_or(new);
        grant.grant_option |= self.is_of_option;
        Ok(AccessChange::PutGrant { table: table.id, grant })
    }

    fn take(&self, table: &Table, present: Option<Grant>) -> Result<Option<AccessChange>> {
        let Some(grant) = present else { return Ok(None) };
        let rights = &self.scope.rights;
        let is_allowed = grant.grantor == rights.user.name || rights.is_admin()? || rights.is_owner(&table.owner)?;
        rights.unless(is_allowed, || format!("neither owns {} nor granted that {}", table.name, grant.privilege))?;
        Ok(Some(match self.is_of_option {
            true => AccessChange::PutGrant { table: table.id, grant: Grant { grant_option: false, ..grant } },
            false => AccessChange::RemoveGrant { table: table.id, holder: grant.holder, privilege: grant.privilege },
        }))
    }
}

fn privileges_of(given: &ast::Privilege) -> Result<&'static [Privilege]> {
    match given.kind {
        _ if !given.columns.is_empty() => Err(part_of_table()),
        PrivilegeKind::All => Ok(&Privilege::ALL),
        PrivilegeKind::Select => Ok(&[Privilege::Select]),
        PrivilegeKind::Insert => Ok(&[Privilege::Insert]),
        PrivilegeKind::Update => Ok(&[Privilege::Update]),
        PrivilegeKind::Delete => Ok(&[Privilege::Delete]),
        _ => Err(Error::unsupported("a privilege other than SELECT, INSERT, UPDATE, DELETE and ALL")),
    }
}
