//! Statements with a real Hive's answers. `tests/cases/README.md` describes them.

macro_rules! folders {
    ($($folder:ident),*) => {$(
        #[test]
        fn $folder() {
            xtask::cases::assert_pass(crate::program::SKEP, concat!("tests/cases/", stringify!($folder)));
        }
    )*};
}

folders!(walkthroughs, text, tables, partitions, language, functions, formats, jobs);

#[test]
#[ignore = "needs Java, Maven and Python: cargo xtask interop formats"]
fn hive_and_pyarrow_agree_with_skep_on_formats() {
    xtask::interop::formats::assert_agree(crate::program::SKEP);
}
