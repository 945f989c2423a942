# Source this to install the servers that the slow tests start, and to tell the tests where they are.
# It installs only what is absent, starts nothing, and expects Debian 12 and the project's .venv.

dq_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
dq_cache="${XDG_CACHE_HOME:-$HOME/.cache}/dqmill-ci"

dq_debian() {
    dpkg-query -s "$@" >/dev/null 2>&1 && return
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq &&
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

# dq_environment NAME: a virtual environment that holds the pins of .ci/NAME.txt.
dq_environment() {
    local folder="$dq_cache/$1" pins="$dq_root/.ci/$1.txt"
    cmp -s "$pins" "$folder/installed.txt" && return
    "$dq_root/.venv/bin/python" -m venv --clear "$folder" &&
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check \
            --no-deps --no-compile -r "$pins" &&
        cp "$pins" "$folder/installed.txt"
}

dq_debian postgresql-15 openjdk-17-jre-headless chromium libreoffice-calc
command -v npm >/dev/null || dq_debian npm
[ -x "$dq_cache/azurite/node_modules/.bin/azurite-blob" ] ||
    npm install --silent --no-audit --no-fund --prefix "$dq_cache/azurite" azurite@3.35.0
"$dq_root/.venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --no-deps -r "$dq_root/.ci/extras.txt"
dq_environment s3
dq_environment bqemulator
dq_environment airflow
dq_environment frictionless

export PATH="$PATH:$dq_cache/azurite/node_modules/.bin"
export DQ_TEST_S3_BIN="$dq_cache/s3/bin"
export DQ_TEST_POSTGRES_BIN=/usr/lib/postgresql/15/bin
export DQ_TEST_BQEMULATOR="$dq_cache/bqemulator"
export DQ_TEST_AIRFLOW="$dq_cache/airflow"
export DQ_TEST_FRICTIONLESS="$dq_cache/frictionless"
