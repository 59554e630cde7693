# Prints the SHA-256 of every file in a folder, in the form that `sha256sum --check` reads.
#
#   lockstep run job-specs/checksums.yaml -p DIR=/some/folder > SHA256SUMS
name: checksums
params:
  DIR: ../docs
phases:
  - name: list
    run: cd "$DIR" && find . -type f | LC_ALL=C sort >> "$LOCKSTEP_OUTPUT"

  # Outputs are joined in the order of the items, whichever task ends first.
  - name: hash
    items_from: list
    retries: 1
    fail_fast: false # report every unreadable file, not only the first
    run: cd "$DIR" && sha256sum "$ITEM" >> "$LOCKSTEP_OUTPUT"
