channels: [conda-forge, nodefaults]
dependencies: [minio-server]
