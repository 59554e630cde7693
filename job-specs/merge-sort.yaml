# Sorts the lines of many files into one: split each file, sort each piece, merge. A cluster needs no shared storage.
# The default files are made-up logs. For large files, raise ROWS to about a million.
#
#   lockstep run job-specs/merge-sort.yaml [-p FILES='data/*.txt'] [-p ROWS=1000000]
#   lockstep fetch merge-sort --to out
#   LC_ALL=C sort job-specs/data/logs/*.log | cmp - out/sorted.txt
name: merge-sort
params: {FILES: data/logs/*.log, ROWS: 5}
env: {LC_ALL: C}
phases:
  # One task for each file that matches. A worker gets only the files of its tasks.
  - name: split
    each_file: $FILES
    artifacts: true
    run: split -l "$ROWS" "$ITEM" "$LOCKSTEP_ARTIFACTS/piece-"

  # One task for each file that `split` made.
  - name: sort
    each_file_from: split
    artifacts: true
    run: sort "$ITEM" > "$LOCKSTEP_ARTIFACTS/piece"

  # `sort.files` has a folder for each task of `sort`.
  - name: merge
    inputs: [sort]
    artifacts: true
    run: sort -m "$LOCKSTEP_INPUTS"/sort.files/*/piece > "$LOCKSTEP_ARTIFACTS/sorted.txt"
