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

  <properties>
    <spark.version>4.3.0</spark.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.shelfcast</groupId>
      <artifactId>shelfcast</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-connect-client-jvm_2.13</artifactId>
      <version>${spark.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>
            -XX:TieredStopAtLevel=1 -Duser.timezone=Pacific/Kiritimati
            --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow
            --add-opens=java.base/java.lang.invoke=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED
            --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
            --add-opens=java.base/sun.util.calendar=ALL-UNNAMED
          </argLine>
          <environmentVariables>
            <SPARK_HOME>${shelfcast.fixtures}/spark</SPARK_HOME>
            <SPARK_SCALA_VERSION>2.13</SPARK_SCALA_VERSION>
            <SPARK_LOCAL_IP>127.0.0.1</SPARK_LOCAL_IP>
            <SPARK_LOCAL_HOSTNAME>127.0.0.1</SPARK_LOCAL_HOSTNAME>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
