# The release tarball, laid out as /usr/local is.

# Sets $package, the tarball's path. Needs the release binary.
make_package() {
  local binary name stage share
  binary=$(release_binary)
  name=$("$binary" --version | tr ' ' -)-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
  stage=$CARGO_TARGET_DIR/package
  share=$stage/$name/share
  rm -rf "$stage"
  mkdir -p "$stage/$name"/{bin,lib/systemd/system} \
    "$share"/{doc/quarterdeck,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
  cp "$binary" "$stage/$name/bin/"
  cp packaging/quarterdeck.service "$stage/$name/lib/systemd/system/"
  tar -c README.md docs packaging tests/labs/*/README.md | tar -x -C "$share/doc/quarterdeck"
  "$binary" completions bash >"$share/bash-completion/completions/quarterdeck"
  "$binary" completions zsh >"$share/zsh/site-functions/_quarterdeck"
  "$binary" completions fish >"$share/fish/vendor_completions.d/quarterdeck.fish"
  chmod -R u=rwX,go=rX "$stage/$name"
  package=$(cd "$stage" && pwd)/$name.tar.gz
  tar -C "$stage" --owner 0 --group 0 -czf "$package" "$name"
}
