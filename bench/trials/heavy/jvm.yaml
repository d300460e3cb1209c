needs: [mvn, gradle]
defaults: {ignore: [build, .gradle]}
fixtures:
  # Apache Commons CLI with its own POM, and a Gradle build of the same sources.
  commons-cli: |
    cp -r "$RTK_TRIALS_HOME"/projects/commons-cli/. .
    mkdir .mvn
    printf '%s\n' -o -Drat.skip -Dspdx.skip "-Dmaven.repo.local=$RTK_TRIALS_HOME/m2" > .mvn/maven.config
    echo "rootProject.name = 'commons-cli'" > settings.gradle
    quick='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
    echo "$quick" > .mvn/jvm.config
    printf '%s\n' org.gradle.daemon=false "org.gradle.jvmargs=$quick" > gradle.properties
    cat > build.gradle <<'GRADLE'
    plugins { id 'java' }
    dependencies {
      testImplementation fileTree("${System.env.RTK_TRIALS_HOME}/projects/commons-cli-jars")
    }
    test { useJUnitPlatform(); testLogging { events 'passed', 'failed', 'skipped'; exceptionFormat 'full' } }
    GRADLE
cases:
  - name: mvn test passes
    fixture: commons-cli
    command: mvn test
    keeps: [BUILD SUCCESS, 'Tests run: 797|738 passed', 'Skipped: 59|59 skipped']
  - name: mvn test fails
    fixture: commons-cli
    setup: &off-by-one sed -i 's/str.substring(2)/str.substring(1)/' src/main/java/org/apache/commons/cli/Util.java
    command: mvn test
    keeps: [BUILD FAILURE, testStripLeadingHyphens, 'expected: <foo> but was: <-foo>', 'UtilTest\.java:\d+']
  - name: mvn compile fails
    fixture: commons-cli
    setup: &renamed sed -i 's/String stripLeadingHyphens/String stripHyphens/' src/main/java/org/apache/commons/cli/Util.java
    command: mvn compile
    keeps: [BUILD FAILURE, cannot find symbol, stripLeadingHyphens, DefaultParser\.java, GnuParser\.java]
  - name: mvn package
    fixture: commons-cli
    command: mvn package -DskipTests
    keeps: [BUILD SUCCESS, target/commons-cli-1\.9\.0\.jar]
  - name: gradle test passes
    fixture: commons-cli
    command: gradle --offline test
    keeps: [BUILD SUCCESSFUL]
  - name: gradle test fails
    fixture: commons-cli
    setup: *off-by-one
    command: gradle --offline test
    keeps: [BUILD FAILED, 'expected: <', '\d+ failed']
  - name: gradle build fails to compile
    fixture: commons-cli
    setup: *renamed
    command: gradle --offline build
    keeps: [BUILD FAILED, cannot find symbol, stripLeadingHyphens, DefaultParser\.java, compileJava]
