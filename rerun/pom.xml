<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.copal</groupId>
    <artifactId>copal</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>rerun</artifactId>
  <description>Runs a trace again: expanding, function calls, what-if and replay.</description>

  <dependencies>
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
      <groupId>dev.copal</groupId>
      <artifactId>program</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
