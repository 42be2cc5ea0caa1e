<?xml version="1.0" encoding="UTF-8"?>
<!-- Nothing is built here: `mvn -P PART -Dtarget=DIR` downloads one part of Kafka Connect with
     Debezium. The parts are resolved apart, as Connect loads each plugin apart. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>avroweld</groupId>
  <artifactId>test-debezium</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <!-- A plugin takes these from the worker. -->
    <left.out>org.apache.kafka,org.slf4j</left.out>
  </properties>

  <profiles>
    <profile>
      <id>worker</id>
      <properties>
        <left.out>org.apache.logging.log4j</left.out>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-simple</artifactId>
          <version>1.7.36</version>
        </dependency>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>connect-runtime</artifactId>
          <version>4.4.0</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>connector</id>
      <dependencies>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-postgres</artifactId>
          <version>3.7.1.Final</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>converter</id>
      <dependencies>
        <dependency>
          <groupId>io.apicurio</groupId>
          <artifactId>apicurio-registry-utils-converter</artifactId>
          <version>2.6.13.Final</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <includeScope>runtime</includeScope>
          <excludeGroupIds>${left.out}</excludeGroupIds>
          <outputDirectory>${target}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
