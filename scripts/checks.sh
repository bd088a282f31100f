# The linters and the tests. Every step runs even if an earlier one failed; failures are listed at the end.

failed=''

step() {
  say "$*"
  "$@" || failed+=$'\n  '"$*"
}

# Keeps tests away from real accounts, and loopback requests away from a proxy. Installing comes first.
isolate() {
  local name
  for name in $(compgen -e); do
    case $name in
      OS_* | CLOUDFLEET_* | ALIBABA_CLOUD_* | ALIBABACLOUD_* | ALICLOUD_* | SELECTEL_* | KUBECONFIG | PG*) unset "$name" ;;
      http_proxy | https_proxy | all_proxy | no_proxy | HTTP_PROXY | HTTPS_PROXY | ALL_PROXY | NO_PROXY) unset "$name" ;;
    esac
  done
  if [[ -d ../shared ]]; then
    export QUARTERDECK_TEST_SHARED=${root%/*}/shared
  elif [[ -n ${CI:-} && -z ${QUARTERDECK_TEST_SHARED:-} ]]; then
    say "there is no ../shared, so the tests that read providers' sample replies will fail"
  fi
}

prepare_lint() {
  need_rust_linters
  need_linters
  need_node_modules
}

run_lint() {
  step cargo fmt --all --check
  step cargo clippy --locked --all-targets -- -D warnings
  step cargo clippy --locked --all-targets -p quarterdeck-frontend --target "$wasm" -- -D warnings
  step "$linters/ruff" check
  step "$linters/ruff" format --check
  step "$linters/mypy"
  step shellcheck --external-sources --check-sourced dev .ci/run tests/labs/kube/up tests/labs/kube/down
  step in_browser_tests npm run lint
}

# Runs a command that mostly waits, and gives the idle time to the release build. prepare_release reports its errors.
# They are a pipeline so that both are waited for, and an interrupt ends both.
beside_release_build() {
  { build_release nice -n 19 &>/dev/null || true; } | "$@"
}

# run_rust [WRAPPER]
run_rust() {
  step cargo test --locked -p quarterdeck-frontend
  step cargo test --locked --no-run
  step "$@" cargo test --locked --no-fail-fast
}

prepare_release() {
  build_release || die "the release build failed, so the tests that run it did not.${failed:+ Also failed:}$failed"
  make_package
  QUARTERDECK_BIN=$(release_binary)
  export QUARTERDECK_BIN QUARTERDECK_PACKAGE=$package
}

# check PART...   where a part is lint, rust, browser or system
check() {
  local parts=" $* " serves=false
  [[ $parts == " lint " ]] || serves=true

  need_rust
  need_crates
  [[ $parts != *" lint "* ]] || prepare_lint
  [[ $parts != *" rust "* ]] || need_ack_sdk
  [[ $parts != *" browser "* ]] || { need_node_modules; need_chromium; }
  [[ $parts != *" system "* ]] || need_system_tests
  if $serves; then need_services; fi
  isolate

  [[ $parts != *" lint "* ]] || run_lint
  if $serves; then start_services postgres lab; fi
  case $parts in
    *" rust browser "*) run_rust beside_release_build ;;
    *" rust "*) run_rust ;;
  esac
  [[ $parts != *" browser "* && $parts != *" system "* ]] || prepare_release
  [[ $parts != *" browser "* ]] || step in_browser_tests npm test
  [[ $parts != *" system "* ]] || run_system

  [[ -z $failed ]] || die "failed:$failed"
  say "passed: $*"
}
