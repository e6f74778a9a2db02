<!-- Each setting that is not Hive's default. `skep.state` and `skep.warehouse` are system properties. -->
<configuration>
  <!-- The classic lifecycle: CREATE TABLE makes a managed table and is not turned into an external one. -->
  <property><name>metastore.metadata.transformer.class</name><value> </value></property>
  <property><name>hive.metastore.warehouse.dir</name><value>file://${skep.warehouse}</value></property>

  <!-- A catalog in this process, whose tables are made as they are needed. -->
  <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:${skep.state}/catalog;create=true</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
  <property><name>hive.metastore.try.direct.sql</name><value>false</value></property>
  <property><name>hive.hmshandler.retry.attempts</name><value>1</value></property>

  <!-- Tez in this process, with no socket. -->
  <property><name>hive.execution.engine</name><value>tez</value></property>
  <property><name>hive.cli.tez.initialize.session</name><value>false</value></property>
  <property><name>hive.tez.container.size</name><value>1024</value></property>
  <property><name>hive.tez.exec.inplace.progress</name><value>false</value></property>
  <property><name>hive.rpc.query.plan</name><value>true</value></property>
  <property><name>tez.local.mode</name><value>true</value></property>
  <property><name>tez.local.mode.without.network</name><value>true</value></property>
  <property><name>tez.ignore.lib.uris</name><value>true</value></property>
  <property><name>tez.am.tez-ui.webservice.enable</name><value>false</value></property>
  <property><name>tez.am.disable.client-version-check</name><value>true</value></property>
  <property><name>tez.runtime.optimize.local.fetch</name><value>true</value></property>
  <property><name>tez.history.logging.log.level</name><value>NONE</value></property>
  <property><name>tez.dag.recovery.enabled</name><value>false</value></property>
  <property><name>tez.session.am.dag.submit.timeout.secs</name><value>-1</value></property>

  <!-- Small data needs small buffers, short waits and no second try. -->
  <property><name>tez.runtime.io.sort.mb</name><value>4</value></property>
  <property><name>tez.runtime.unordered.output.buffer.size-mb</name><value>4</value></property>
  <property><name>tez.am.task.max.failed.attempts</name><value>1</value></property>
  <property><name>tez.task.am.heartbeat.interval-ms.max</name><value>20</value></property>
  <property><name>tez.task.get-task.sleep.interval-ms.max</name><value>20</value></property>
  <property><name>tez.dag.status.pollinterval-ms</name><value>20</value></property>
  <property><name>hive.tez.dag.status.check.interval</name><value>20ms</value></property>
  <property><name>hive.query.reexecution.strategies</name><value>recompile_without_cbo</value></property>

  <!-- Scratch files stay with the catalog. -->
  <property><name>hive.exec.scratchdir</name><value>${skep.state}/scratch</value></property>
  <property><name>hive.user.install.directory</name><value>${skep.state}/install</value></property>
  <property><name>tez.staging-dir</name><value>${skep.state}/staging</value></property>
  <property><name>hadoop.tmp.dir</name><value>${skep.state}/hadoop</value></property>
</configuration>
