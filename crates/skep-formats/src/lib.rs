//! Hive's SerDes and codecs: bytes to Arrow and back.
