# A nightly export: extract each region with retries, publish at most once, and always clean up.
# On a cluster, OUT must be a folder that all workers mount.
#
#   lockstep run job-specs/export.yaml              # once, now
#   lockstep schedule add job-specs/export.yaml     # every night
name: export
params:
  OUT: /tmp/lockstep-export
files: [data/orders.csv]
schedule:
  cron: 30 2 * * *
  timezone: Europe/Paris
timeout: 1h
phases:
  - name: stage
    run: mkdir -p "$OUT" && mktemp -d "$OUT/staging.XXXXXX" >> "$LOCKSTEP_OUTPUT"

  - name: extract
    items: [north, south, east, west]
    inputs: [stage]
    retries: 3
    retry_delay: 200ms
    retry_on: [75] # "try again later"; any other failure is final
    run: |
      # Plays a busy database, so that there is a retry to watch.
      if [[ $ITEM == south && $LOCKSTEP_ATTEMPT == 1 ]]; then echo "too many connections" >&2; exit 75; fi
      awk -F, 'NR == 1 || $2 == ENVIRON["ITEM"]' data/orders.csv > "$(< "$LOCKSTEP_INPUTS/stage")/$ITEM.csv"

  # Readers act on every line of `published`. If the worker is lost, a person must look before this runs again.
  - name: publish
    inputs: [stage]
    on_lost: fail
    lock: export-publish
    run: |
      release=$(mktemp -d "$OUT/$LOCKSTEP_JOB.XXXXXX")
      mv "$(< "$LOCKSTEP_INPUTS/stage")"/*.csv "$release"
      chmod 755 "$release"
      echo "$release" | tee -a "$OUT/published" >> "$LOCKSTEP_OUTPUT"

  - name: clean
    when: always
    items_from: stage # no task if `stage` never ran
    run: rm -rf "$ITEM"
