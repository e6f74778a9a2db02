//! The words that the tokenizer marks, and how freely each may be used as a name.

/// How far a keyword may also be a name. After a dot, after `AS` and in definitions, any word may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reservation {
    /// Never a bare column or table.
    Reserved,
    /// A column or a table, but an alias only after `AS`, since it can follow one.
    NoAlias,
    /// A name wherever the tokens around it do not make it a keyword.
    Free,
}

macro_rules! keywords {
    ($($reservation:ident: $($variant:ident $text:literal)*;)*) => {
        /// A word that the parser decides on by a `match`. It compares all others by their text.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Keyword {
            None,
            $($($variant,)*)*
        }

        impl Keyword {
            fn from_capitals(word: &[u8]) -> Self {
                match word {
                    $($($text => Self::$variant,)*)*
                    _ => Self::None,
                }
            }

            pub(crate) fn reservation(self) -> Reservation {
                match self {
                    Self::None => Reservation::Free,
                    $($(Self::$variant)|* => Reservation::$reservation,)*
                }
            }
        }
    };
}

keywords! {
    Reserved:
        And b"AND" As b"AS" Between b"BETWEEN" Case b"CASE" Distinct b"DISTINCT" Else b"ELSE" False b"FALSE"
        From b"FROM" Having b"HAVING" In b"IN" Is b"IS" Join b"JOIN" Like b"LIKE" Not b"NOT" Null b"NULL" On b"ON"
        Or b"OR" Select b"SELECT" Then b"THEN" True b"TRUE" Union b"UNION" When b"WHEN" Where b"WHERE";
    NoAlias:
        By b"BY" Cross b"CROSS" Div b"DIV" End b"END" Except b"EXCEPT" Exists b"EXISTS" For b"FOR" Full b"FULL"
        Group b"GROUP" Inner b"INNER" Insert b"INSERT" Intersect b"INTERSECT" Into b"INTO" Lateral b"LATERAL"
        Left b"LEFT" Map b"MAP" Minus b"MINUS" Order b"ORDER" Outer b"OUTER" Over b"OVER" Partition b"PARTITION"
        Qualify b"QUALIFY" Reduce b"REDUCE" Regexp b"REGEXP" Right b"RIGHT" Rlike b"RLIKE" Set b"SET" Table b"TABLE"
        Tablesample b"TABLESAMPLE" Using b"USING" Values b"VALUES" Window b"WINDOW" With b"WITH";
    Free:
        Cast b"CAST" Cluster b"CLUSTER" CurrentDate b"CURRENT_DATE" CurrentTimestamp b"CURRENT_TIMESTAMP" Date b"DATE"
        Default b"DEFAULT" Distribute b"DISTRIBUTE" Extract b"EXTRACT" Floor b"FLOOR" Interval b"INTERVAL"
        Limit b"LIMIT" Sort b"SORT" Substr b"SUBSTR" Substring b"SUBSTRING" Timestamp b"TIMESTAMP"
        TimestampLocalTz b"TIMESTAMPLOCALTZ" Trim b"TRIM";
}

impl Keyword {
    /// The keyword that `word` spells in any letter case.
    pub(crate) fn of(word: &str) -> Self {
        let mut buffer = [0; "CURRENT_TIMESTAMP".len()];
        let Some(capitals) = buffer.get_mut(..word.len()) else { return Self::None };
        for (capital, letter) in capitals.iter_mut().zip(word.bytes()) {
            *capital = letter.to_ascii_uppercase();
        }
        Self::from_capitals(capitals)
    }
}
