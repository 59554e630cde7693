# Updates one host, waits for your approval, then updates every host, one at a time.
# The service is a script under ROOT/<worker>, so that one machine can play several hosts.
#
#   lockstep run job-specs/rolling-update.yaml --workers 3 -p HOSTS=3
#   lockstep resume rolling-update     # in a second terminal, once the canary looks good
name: rolling-update
params:
  VERSION: 2.0
  HOSTS: 1 # wait for this many workers
  ROOT: /tmp/lockstep-rolling-update

defaults:
  timeout: 5m
  # Each host first finishes the tasks of other jobs, and starts none until it is updated. A task cannot get that
  # with `lockstep drain --wait`, which would wait for the task itself.
  exclusive: true
  # Safe to repeat, as it is on the canary and on a host that reboots half-way.
  run: |
    home=$ROOT/$LOCKSTEP_WORKER
    mkdir -p "$home/$VERSION"
    printf '#!/bin/sh\ncat "$(dirname "$0")/version"\n' > "$home/$VERSION/service"
    chmod +x "$home/$VERSION/service"
    echo "$VERSION" > "$home/$VERSION/version"
    ln -sfn "$VERSION" "$home/current"
    [[ $("$home/current/service") == "$VERSION" ]] # the health check
    echo "$LOCKSTEP_WORKER runs $VERSION" >> "$LOCKSTEP_OUTPUT"

phases:
  - name: canary

  - name: rollout
    pause_before: true
    each_worker: true
    min_workers: $HOSTS
    parallel: 1
    allow_failures: 10% # past that, the remaining hosts are left alone
