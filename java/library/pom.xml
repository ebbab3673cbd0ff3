<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.shelfcast</groupId>
    <artifactId>shelfcast-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>shelfcast</artifactId>
  <description>Scores Shelfcast models inside a Java service</description>

  <dependencies>
    <dependency>
      <groupId>com.microsoft.onnxruntime</groupId>
      <artifactId>onnxruntime</artifactId>
      <version>1.32.0</version>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.twelvemonkeys.imageio</groupId>
      <artifactId>imageio-webp</artifactId>
      <version>3.15.2</version>
    </dependency>
    <dependency>
      <groupId>com.drewnoakes</groupId>
      <artifactId>metadata-extractor</artifactId>
      <version>2.22.0</version>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- A heap that cannot grow leaves any growth to native memory. -->
          <argLine>-Xms384m -Xmx384m -XX:+AlwaysPreTouch --enable-native-access=ALL-UNNAMED</argLine>
          <environmentVariables>
            <ORT_DISABLE_TELEMETRY>true</ORT_DISABLE_TELEMETRY>
            <CI>true</CI>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
