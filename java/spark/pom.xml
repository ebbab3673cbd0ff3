<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.shelfcast</groupId>
    <artifactId>shelfcast-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>shelfcast-spark</artifactId>
  <description>Scores a Spark Dataset with a Shelfcast model</description>

  <dependencies>
    <dependency>
      <groupId>io.shelfcast</groupId>
      <artifactId>shelfcast</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.3.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
