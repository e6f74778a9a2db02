package org.apache.hadoop.io.compress;

/** Hadoop's class of this name needs libhadoop, which is in no jar. Aircompressor's Java codec stands in for it. */
public class ZStandardCodec extends io.airlift.compress.zstd.ZstdCodec {}
