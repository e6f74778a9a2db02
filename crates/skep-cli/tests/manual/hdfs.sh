echo started > log
HADOOP_CONF_DIR=$SKEP_TEST_HDFS_CONF skep -e 'dfs -mkdir -p /tmp/manual/logs; dfs -put -f log /tmp/manual/logs'
