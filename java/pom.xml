<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.shelfcast</groupId>
  <artifactId>shelfcast-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Scores Shelfcast models on the JVM</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>library</module>
    <module>cli</module>
    <module>spark</module>
  </modules>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <jackson.version>3.3.1</jackson.version>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The tests need models and Python's answers, so tests/contract/test_java.py makes those and turns the tests on. -->
    <maven.test.skip>true</maven.test.skip>
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.shelfcast</groupId>
        <artifactId>shelfcast</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.postgresql</groupId>
        <artifactId>postgresql</artifactId>
        <version>42.7.15</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>6.1.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <version>3.7.0</version>
        <executions>
          <execution>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireJavaVersion>
                  <version>${maven.compiler.release}</version>
                </requireJavaVersion>
                <requireMavenVersion>
                  <version>3.10</version>
                </requireMavenVersion>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <failOnWarning>true</failOnWarning>
            <compilerArgs>
              <arg>-Xlint:all,-path,-processing,-classfile</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.7.0</version>
          <configuration>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <java>
              <!-- The formatter cannot sort module imports yet, so it is shown them as packages. -->
              <replace>
                <name>Packages</name>
                <search>import module java.base;</search>
                <replacement>import java.base.*;</replacement>
              </replace>
              <palantirJavaFormat/>
              <replaceRegex>
                <name>Module imports</name>
                <searchRegex>import java\.base\.\*;</searchRegex>
                <replacement>import module java.base;</replacement>
              </replaceRegex>
            </java>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
            <outputFile>${project.build.directory}/${project.artifactId}.jar</outputFile>
            <transformers>
              <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
              <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                <manifestEntries>
                  <Main-Class>${main.class}</Main-Class>
                  <Multi-Release>true</Multi-Release>
                  <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                </manifestEntries>
              </transformer>
            </transformers>
            <filters>
              <filter>
                <artifact>*:*</artifact>
                <excludes>
                  <!-- ONNX Runtime's debugging symbols are most of its size. -->
                  <exclude>**/*.pdb</exclude>
                  <exclude>**/*.dSYM/**</exclude>
                  <exclude>**/module-info.class</exclude>
                </excludes>
              </filter>
            </filters>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>shade</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <id>tests</id>
      <activation>
        <property>
          <name>shelfcast.fixtures</name>
        </property>
      </activation>
      <properties>
        <maven.test.skip>false</maven.test.skip>
      </properties>
    </profile>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
  </profiles>
</project>
