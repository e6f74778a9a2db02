//! Names, constants and types.

use std::fmt::{Display, Write, from_fn};

use skep_types::HiveType;

use super::{clause, display, enclosed};
use crate::ast::{Ident, Literal, Number, NumberSuffix, ObjectName, Opaque, Property};
use crate::keyword::Keyword;
use crate::token::is_word_byte;
use crate::vocabulary::is_reserved_in_hive;

/// Words that Hive does not reserve, but that would be read as keywords in some places where a name can stand.
const AMBIGUOUS: [&str; 6] = ["CATALOG", "CONNECTOR", "FILE", "FORMATTED", "INPUTFORMAT", "SCHEMA"];

display! {
    Ident => |ident, f| name(&ident.value).fmt(f);
    ObjectName => |object, f| write!(f, "{}{}", enclosed("", &object.database, "", "."), object.name);
    Property => |property, f| write!(f, "{}={}", quoted(&property.key), quoted(&property.value));
    Opaque => |opaque, f| enclosed("", &opaque.tokens, " ", "").fmt(f);
    Literal => |literal, f| match literal {
        Literal::Null => f.write_str("NULL"),
        Literal::Boolean(value) => f.write_str(if *value { "TRUE" } else { "FALSE" }),
        Literal::Number(number) => number.fmt(f),
        Literal::String(text) => quoted(text).fmt(f),
        Literal::Date(text) => write!(f, "DATE {}", quoted(text)),
        Literal::Timestamp(text) => write!(f, "TIMESTAMP {}", quoted(text)),
        Literal::TimestampLocalTz(text) => write!(f, "TIMESTAMPLOCALTZ {}", quoted(text)),
    };
    Number => |number, f| write!(f, "{}{}", number.text, clause("", number.suffix));
    NumberSuffix => |suffix, f| f.write_str(match suffix {
        NumberSuffix::TinyInt => "Y",
        NumberSuffix::SmallInt => "S",
        NumberSuffix::BigInt => "L",
        NumberSuffix::Double => "D",
        NumberSuffix::Decimal => "BD",
    });
}

/// In backquotes where Hive or this parser needs them.
fn name(name: &str) -> impl Display {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(is_word_byte)
        && matches!(Keyword::of(name), Keyword::None | Keyword::Substr | Keyword::Substring | Keyword::Trim)
        && !is_reserved_in_hive(name)
        && !AMBIGUOUS.iter().any(|word| word.eq_ignore_ascii_case(name));
    from_fn(move |f| if is_plain { f.write_str(name) } else { write!(f, "`{}`", name.replace('`', "``")) })
}

/// A string literal.
pub(super) fn quoted(text: &(impl AsRef<str> + ?Sized)) -> impl Display {
    from_fn(move |f| {
        f.write_char('\'')?;
        for character in text.as_ref().chars() {
            match character {
                '\'' | '\\' => write!(f, "\\{character}"),
                '\n' => f.write_str("\\n"),
                '\r' => f.write_str("\\r"),
                '\t' => f.write_str("\\t"),
                _ if character.is_ascii_control() => write!(f, "\\{:03o}", u32::from(character)),
                _ => f.write_char(character),
            }?;
        }
        f.write_char('\'')
    })
}

/// `prefix` and a string literal, if there is one.
pub(super) fn text_clause(prefix: &str, text: &Option<String>) -> impl Display {
    clause(prefix, text.as_ref().map(quoted))
}

/// A type as SQL spells it, which quotes more field names than the Metastore's spelling does.
pub(super) struct Type<'a>(pub(super) &'a HiveType);

display! {
    Type<'_> => |this, f| match this.0 {
        HiveType::Array(element) => write!(f, "ARRAY<{}>", Type(element)),
        HiveType::Map(key, value) => write!(f, "MAP<{}, {}>", Type(key), Type(value)),
        HiveType::Union(members) => enclosed("UNIONTYPE<", members.iter().map(Type), ", ", ">").fmt(f),
        HiveType::Struct(fields) => {
            let fields =
                fields.iter().map(|field| from_fn(|f| write!(f, "{}:{}", name(&field.name), Type(&field.hive_type))));
            enclosed("STRUCT<", fields, ", ", ">").fmt(f)
        }
        primitive => f.write_str(&primitive.to_string().to_ascii_uppercase()),
    };
}
