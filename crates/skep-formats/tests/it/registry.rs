use std::sync::Arc;

use skep_formats::{
    Classes, Codec, Descriptor, Error, Format, FormatFactory, FormatRegistry, Result, ScanColumn, ScanRequest,
};

use crate::table::{Table, message, stored_as};

#[test]
fn a_missing_class_passes_create_and_fails_by_name_when_needed() {
    let table =
        Table { classes: Classes { serde: "com.example.TapeSerDe", ..Classes::TEXTFILE }, ..Table::new("n int") };
    FormatRegistry::default().validate(&table.descriptor()).unwrap();
    assert!(message(table.format()).contains("TapeSerDe"));

    let classes =
        Classes { input_format: "com.example.TapeInput", output_format: "com.example.TapeOutput", ..Classes::TEXTFILE };
    let format = Table { classes, ..table }.format().unwrap();
    assert!(message(format.scanner(&ScanRequest::new([0]))).contains("TapeInput"));
    assert!(message(format.writer(None)).contains("TapeOutput"));
}

#[test]
fn a_registered_input_format_comes_before_the_serde() {
    #[derive(Debug)]
    struct Custom;
    impl FormatFactory for Custom {
        fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
            Err(Error::Other(format!("opened with {} column", table.columns.len()).into()))
        }
    }
    let mut registry = FormatRegistry::default();
    registry.register("com.example.Input", Arc::new(Custom));
    let mut table = Table::new("n int");
    table.classes.input_format = "com.example.Input";
    assert_eq!(message(registry.open(&table.descriptor())), "opened with 1 column");
}

#[test]
fn only_orc_has_row_numbers_of_its_own() {
    let mut request = ScanRequest::new([]);
    request.projection.push(ScanColumn::RowNumber);
    for format in ["textfile", "rcfile"] {
        assert!(message(stored_as(format, "n int").format().unwrap().scanner(&request)).contains("only ORC"));
    }
}

#[test]
fn codecs_are_found_by_hadoop_class() {
    assert_eq!(Codec::of_class("org.apache.hadoop.io.compress.DefaultCodec").unwrap(), Codec::Deflate);
    assert_eq!(Codec::of_class("org.apache.hadoop.io.compress.BZip2Codec").unwrap(), Codec::Bzip2);
    Codec::ALL.iter().for_each(|&codec| assert_eq!(Codec::of_class(&codec.class()).unwrap(), codec));
    assert!(message(Codec::of_class("com.hadoop.compression.lzo.LzopCodec")).contains("LzopCodec"));
}
