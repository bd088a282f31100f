# The benchmarks, which docs/performance.md describes. Every part runs even if an earlier one missed a goal.

bench_parts=(download horizon scale sync follow viewers wall history)

bench_usage() {
  cat >&2 <<TEXT
Usage: ./dev bench [PART [FLAGS]]

  download   the size of the first page
  horizon    the first row, against Horizon      [--clusters N] [--runs N]
  scale      a large estate: start, calls,       [--clusters N] [--tasks N] [--seconds N]
             typing, first row and memory        [--runs N] [--postgres]
  sync       listings and sweeps, at two sizes   [--clusters N] [--seconds N] [--postgres]
  follow     a task's end reaching the page      [--clusters N] [--runs N] [--postgres]
  viewers    what viewers cost the providers     [--clusters N] [--seconds N] [--postgres]
  wall       a wall screen, and 1,000 of them    [Playwright's flags]
  history    a million tasks in each database    [--help]

With no part, all of them run. QUARTERDECK_BIN names a binary to measure, in place of building one.
TEXT
  exit 2
}

# Hands the flags to tests/browser/support/bench/settings.ts.
bench_flags() {
  while [[ $# != 0 ]]; do
    case $1 in
      --postgres) export QUARTERDECK_BENCH_POSTGRES=yes ;;
      --clusters | --tasks | --seconds | --runs)
        [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || die "$1 takes a number above 0."
        export "QUARTERDECK_BENCH_$(tr '[:lower:]' '[:upper:]' <<<"${1#--}")=$2"
        shift
        ;;
      *) bench_usage ;;
    esac
    shift
  done
}

need_horizon() {
  # Debian keeps nginx off an ordinary user's PATH.
  PATH=$PATH:/usr/sbin
  has nginx || system_install nginx nginx-light nginx
  has memcached || system_install memcached memcached memcached
  has openssl || system_install OpenSSL openssl openssl
  "$python" "$lab/up" --install-only
  need_venv "Horizon and magnum-ui" "$cache/horizon" tests/labs/horizon/requirements.txt
  export QUARTERDECK_BENCH_HORIZON=$cache/horizon/bin/python
}

# run_bench PART [ARGS]
run_bench() {
  case $1 in
    history) "$python" -B tests/bench/bench.py --binary "$QUARTERDECK_BIN" --postgres "$QUARTERDECK_TEST_POSTGRES" "${@:2}" ;;
    # CI checks this one, so it is among the tests.
    download) in_browser_tests env CI=true npx playwright test download.spec.ts --grep "first page downloads" ;;
    *) in_browser_tests npx playwright test --config bench.config.ts "$1.bench.ts" "${@:2}" ;;
  esac
}

# bench [PART [ARGS]]
bench() {
  local part parts=("${bench_parts[@]}")
  if [[ $# != 0 ]]; then
    parts=("$1")
    shift
    case ${parts[0]} in
      history | wall) ;;
      download) [[ $# == 0 ]] || bench_usage ;;
      horizon | scale | sync | follow | viewers)
        bench_flags "$@"
        set --
        ;;
      *) bench_usage ;;
    esac
  fi

  need_postgres
  [[ ${parts[*]} == history ]] || { need_node_modules; need_chromium; }
  [[ ${parts[*]} != *horizon* ]] || need_horizon
  if [[ -z ${QUARTERDECK_BIN:-} ]]; then
    need_rust
    build_release
    QUARTERDECK_BIN=$(release_binary)
  fi
  [[ -x $QUARTERDECK_BIN ]] || die "QUARTERDECK_BIN names no program: $QUARTERDECK_BIN"
  QUARTERDECK_BIN=$(realpath "$QUARTERDECK_BIN")
  export QUARTERDECK_BIN
  isolate
  start_services postgres

  for part in "${parts[@]}"; do step run_bench "$part" "$@"; done
  [[ -z $failed ]] || die "missed a goal, or could not measure it:${failed//run_bench /}"
  say "met every goal: ${parts[*]}"
}
