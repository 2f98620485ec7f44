# shellcheck shell=sh disable=SC2034,SC2154 # Its variables are shared with ./copal.
# The part of the launcher that only a checkout needs, and that the archive does not ship.
# ./copal sources it with $root, $runtime and fail defined. It sets $jdk, and builds what changed.

# Sets $jdk if $1 is a JDK 25. Reads its release file, because starting java would take longer.
try_jdk() {
  [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
  while IFS= read -r line; do
    case $line in 'JAVA_VERSION="25'[.\"-]*) jdk=$1 && return 0 ;; esac
  done <"$1/release"
  return 1
}

find_jdk() {
  for candidate in "${JAVA_HOME-}" /usr/lib/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    "${HOME-}"/.sdkman/candidates/java/* "${HOME-}"/.jdks/* "${CONDA_PREFIX-}/lib/jvm"; do
    try_jdk "$candidate" && return 0
  done
  candidate=$(command -v javac) && candidate=$(readlink -f -- "$candidate") &&
    try_jdk "${candidate%/bin/javac}"
}

# Changes whenever a source file is added, removed or written.
fingerprint() {
  (cd "$root" && find pom.xml ./*/pom.xml ./*/src/main -type f -printf '%p %s %T@\n' 2>/dev/null | cksum)
}

is_built() {
  [ -f "$runtime/copal.jar" ] && [ -f "$runtime/sources" ] &&
    read -r built <"$runtime/sources" && [ "$built" = "$sources" ]
}

# A subshell, so that the lock and the directory stay out of the JVM.
build() (
  mkdir -p "$root/target" 2>/dev/null && [ -w "$root/target" ] || fail "cannot build: $root is not writable"
  exec 9>"$root/target/build.lock"
  flock 9 || fail "cannot lock $root/target/build.lock"
  sources=$(fingerprint)
  is_built && exit 0
  command -v mvn >/dev/null || fail "building needs Maven 3.8 or later (mvn) on PATH"
  [ -t 2 ] && echo 'copal: building...' >&2
  cd "$root" || exit "$failure_status"
  rm -f "$runtime/sources"
  JAVA_HOME=$jdk MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS-}" \
    mvn -B -Dquick -Dmaven.test.skip -pl cli -am generate-test-resources \
    </dev/null >target/build.log 2>&1 9>&- || fail "the build failed; see $root/target/build.log"
  echo "$sources" >"$runtime/sources"
)

find_jdk || fail "needs a JDK 25: install openjdk-25-jdk or Temurin 25 (https://adoptium.net), or set JAVA_HOME to one"
if [ -n "${COPAL_NO_BUILD-}" ]; then
  [ -f "$runtime/copal.jar" ] || fail "not built, and COPAL_NO_BUILD is set"
else
  sources=$(fingerprint)
  is_built || build || exit
fi
