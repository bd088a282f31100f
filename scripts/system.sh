# The system tests, which run the release binary as real processes.

need_system_tests() {
  need_venv "pytest and the other packages of tests/system" "$cache/system-tests" tests/system/requirements.txt
  # Debian keeps nginx off an ordinary user's PATH.
  PATH=$PATH:/usr/sbin
  has nginx || system_install nginx nginx-light nginx
  has systemd-analyze || system_install systemd-analyze systemd
}

# Needs QUARTERDECK_BIN and PostgreSQL
run_system() {
  step "$cache/system-tests/bin/python" -B -m pytest tests/system
}
