# A private PostgreSQL and a private Magnum lab, which last until ./dev exits.

lab=tests/labs/magnum

# Sets $postgres_bin. Debian and Homebrew both keep the server off PATH.
find_postgres() {
  local initdb
  for initdb in "$(command -v initdb)" /usr/lib/postgresql/*/bin/initdb \
    {/opt/homebrew,/usr/local}/opt/postgresql*/bin/initdb; do
    if [[ -x $initdb ]]; then
      postgres_bin=$(dirname "$(realpath "$initdb")")
      return
    fi
  done
  return 1
}

need_postgres() {
  find_postgres || system_install PostgreSQL postgresql postgresql@17
  find_postgres || die "PostgreSQL is installed, but its initdb is not on PATH."
  need_python
}

need_services() {
  need_postgres
  has openssl || system_install OpenSSL openssl openssl
  "$python" $lab/up --install-only --cache "$cache/magnum-lab"
  # Each test that needs a kube-apiserver starts its own, from these programs.
  export QUARTERDECK_TEST_KUBE=$cache/kube-lab
  tests/labs/kube/up --install-only --cache "$QUARTERDECK_TEST_KUBE"
}

# Runs one of PostgreSQL's programs, which refuse to run as root.
postgres() {
  local program=("$postgres_bin/$1" "${@:2}")
  [[ $EUID != 0 ]] || program=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${program[@]}")
  (cd "$postgres_dir" && "${program[@]}" >/dev/null)
}

start_postgres() {
  local port
  port=$("$python" scripts/free_ports.py 1)
  say "starting PostgreSQL on port $port"
  # Not under TMPDIR, which may be closed to the user that the server runs as.
  postgres_dir=$(mktemp -d /tmp/quarterdeck-postgres.XXXXXX)
  [[ $EUID != 0 ]] || chown nobody "$postgres_dir"
  postgres initdb -D data --username quarterdeck --auth trust --encoding UTF8 --no-locale --no-sync
  cat >>"$postgres_dir/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
fsync = off
max_connections = 300
CONF
  postgres pg_ctl start -D data --wait --log log || die "PostgreSQL did not start: $(cat "$postgres_dir/log")"
  export QUARTERDECK_TEST_POSTGRES=postgres://quarterdeck@127.0.0.1:$port/postgres
  export QUARTERDECK_TEST_CREATEDB=$postgres_bin/createdb
}

start_lab() {
  local port
  port=$("$python" scripts/free_ports.py 3)
  say "starting Keystone and Magnum on ports $port and $((port + 1))"
  lab_dir=$(mktemp -d "${TMPDIR:-/tmp}/quarterdeck-lab.XXXXXX")
  "$python" $lab/up "$lab_dir" --port "$port" --delay 2 --page-limit 5 --cache "$cache/magnum-lab" >/dev/null
  export QUARTERDECK_TEST_LAB=$lab_dir
}

stop_services() {
  set +e
  if [[ -n $lab_dir ]]; then
    "$python" $lab/down "$lab_dir"
    rm -rf "$lab_dir"
  fi
  if [[ -n $postgres_dir ]]; then
    [[ ! -f $postgres_dir/data/postmaster.pid ]] || postgres pg_ctl stop -D data --mode immediate
    rm -rf "$postgres_dir"
  fi
}

# start_services NAME...   where a name is postgres or lab
start_services() {
  lab_dir='' postgres_dir=''
  # Bash runs this when a signal ends it, too.
  trap stop_services EXIT
  [[ " $* " != *" postgres "* ]] || start_postgres
  [[ " $* " != *" lab "* ]] || start_lab
}
