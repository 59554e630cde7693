# Counts the words in a folder of Markdown files: list them, count each in parallel, add up.
#
#   lockstep run job-specs/wordcount.yaml [-p DIR=/some/folder]
name: wordcount
params:
  DIR: ../docs
phases:
  - name: list
    run: find "$DIR" -name '*.md' >> "$LOCKSTEP_OUTPUT"

  # One task for each line that `list` wrote.
  - name: count
    items_from: list
    retries: 2
    run: wc -w < "$ITEM" >> "$LOCKSTEP_OUTPUT"

  - name: total
    inputs: [count]
    run: awk '{ n += $1 } END { print n }' "$LOCKSTEP_INPUTS/count" >> "$LOCKSTEP_OUTPUT"
