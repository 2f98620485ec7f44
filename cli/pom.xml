<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.copal</groupId>
    <artifactId>copal</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>cli</artifactId>
  <description>The commands.</description>

  <properties>
    <jline.version>3.30.17</jline.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>diagnosis</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>debugger</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>viewer</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>dbt-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.copal</groupId>
      <artifactId>trace-writer</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-reader</artifactId>
      <version>${jline.version}</version>
    </dependency>
    </plugins>
  </build>
</project>
