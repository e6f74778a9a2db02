//! Statements with a real Hive's answers. `tests/cases/README.md` describes them.

macro_rules! folders {
    ($($folder:ident),*) => {$(
        #[test]
        fn $folder() {
            xtask::cases::assert_pass(crate::program::SKEP, concat!("tests/cases/", stringify!($folder)));
        }
    )*};
}

folders!(walkthroughs, text, tables, partitions, language, functions);
