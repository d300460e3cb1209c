# Maven, Gradle and Kotlin; Apache Commons CLI with its tests; and the artifacts to build that offline.
conda_install jvm gradle=9.3.1 kotlin=2.3.20 maven=3.9.16 openjdk=25
for program in gradle kotlinc; do  # Java takes no notice of HOME
  printf '#!/bin/sh\nCONDA_PREFIX=%s JAVA_HOME=%s GRADLE_USER_HOME=$HOME/.gradle exec %s "$@"\n' \
    "$tools/jvm" "$tools/jvm/lib/jvm" "$tools/jvm/bin/$program" > "$tools/bin/$program"
  chmod +x "$tools/bin/$program"
done

# The cases run Debian's Maven. The newer one above is there for captures.
apt_install maven
project=$tools/projects/commons-cli
rm -rf "$project" && mkdir -p "$project"/src/{main,test}/java "$project/src/test/resources" && cd "$project"
fetch() { /usr/bin/mvn -B -q -Dmaven.repo.local="$tools/m2" "$@"; }
for part in pom jar:sources jar:test-sources; do
  fetch org.apache.maven.plugins:maven-dependency-plugin:3.8.1:get -Dtransitive=false -Dartifact="commons-cli:commons-cli:1.9.0:$part"
done
artifact=$tools/m2/commons-cli/commons-cli/1.9.0/commons-cli-1.9.0
cp "$artifact.pom" pom.xml
(cd src/main/java && jar xf "$artifact-sources.jar" org)
(cd src/test/java && jar xf "$artifact-test-sources.jar" org)
(cd src/test/resources && jar xf "$artifact-test-sources.jar" org && find . -name '*.java' -delete)
find src/test/java -type f ! -name '*.java' -delete
fetch -Drat.skip -Dspdx.skip -Dmaven.test.failure.ignore package >/dev/null
rm -r target

# Gradle gets the same libraries as plain files.
jars=$tools/projects/commons-cli-jars
fetch org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$jars"
fetch org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory="$jars" \
  -Dartifact=org.junit.platform:junit-platform-launcher:1.11.0-M2
rm -rf target
