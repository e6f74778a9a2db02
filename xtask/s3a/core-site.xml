<!-- Sends s3a:// to the MinIO of the same suite, with its keys and no other source of them. -->
<configuration>
  <property name="fs.s3a.endpoint" value="${env.SKEP_TEST_S3_ENDPOINT}"/>
  <property name="fs.s3a.endpoint.region" value="us-east-1"/>
  <property name="fs.s3a.path.style.access" value="true"/>
  <property name="fs.s3a.connection.ssl.enabled" value="false"/>
  <property name="fs.s3a.aws.credentials.provider" value="org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"/>
  <property name="fs.s3a.access.key" value="${env.SKEP_TEST_S3_ACCESS_KEY}"/>
  <property name="fs.s3a.secret.key" value="${env.SKEP_TEST_S3_SECRET_KEY}"/>
  <property name="fs.s3a.fast.upload.buffer" value="array"/>
</configuration>
