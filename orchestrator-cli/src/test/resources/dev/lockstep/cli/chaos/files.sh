# shellcheck shell=bash
# Makes and reads artifacts, and records their checksums in the file "checksums", for Checksum.java to read.
#
#   files.sh STEP... -- COMMAND...          a task: takes the steps, then runs the command
#   files.sh fetched JOB ROUND PHASE DIR    records what was fetched, with a folder for each task
#
# The steps:
#   tree, file          makes several files and folders, or one file, of random bytes
#   partner:PHASE       reads the artifacts of the task that this one follows
#   item:PHASE          reads ITEM, which is the only artifact of that phase's task of this index
#   input:PHASE:COUNT   reads the artifacts of each of that phase's tasks

set -euo pipefail

# record EVENT PHASE INDEX FOLDER [FILE]: the checksum covers names, contents and run bits.
record() {
  local sum
  sum=$(cd "$4" && find "${5-.}" ! -name . '(' -type f -exec sha256sum {} + -o -printf 'folder %p\n' ')' \
    -perm -u+x -printf 'runs %p\n' | LC_ALL=C sort | sha256sum)
  echo "$1 $job $round $2 $3 ${sum%% *} $who" >>checksums
}

if [[ $1 == fetched ]]; then
  job=$2 round=$3 who=fetch
  for folder in "$5"/*; do record fetched "$4" "${folder##*/}" "$folder"; done
  exit
fi

job=$LOCKSTEP_JOB round=$LOCKSTEP_ROUND index=$LOCKSTEP_INDEX

# Names have the attempt's number, so that a file that is left from an earlier attempt changes the checksum.
make_file() {
  head -c "$2" /dev/urandom >"$LOCKSTEP_ARTIFACTS/$1-$index-$LOCKSTEP_ATTEMPT.data"
}

while [[ $1 != -- ]]; do
  IFS=: read -r step phase count <<<"$1"
  who="${LOCKSTEP_PHASE}[$index] attempt $LOCKSTEP_ATTEMPT on $LOCKSTEP_WORKER"
  case $step in
    tree)
      mkdir "$LOCKSTEP_ARTIFACTS"/{'small ones',empty}
      make_file "several blobs" 5000000
      for size in 0 1 3000 70000; do make_file "small ones/$size" $size; done
      chmod u+x "$LOCKSTEP_ARTIFACTS/small ones"/1-*
      ;;
    file) make_file only 300000 ;;
    partner) record read "$phase" "$index" "$LOCKSTEP_INPUTS/$phase.files" ;;
    item) record read "$phase" "$index" "${ITEM%/*}" "./${ITEM##*/}" ;;
    input)
      for ((task = 0; task < count; task++)); do
        record read "$phase" $task "$LOCKSTEP_INPUTS/$phase.files/$task"
      done
      # No other attempt may see this change.
      ((index % 2)) || find "$LOCKSTEP_INPUTS/$phase.files/0/" -type f -exec chmod u+w {} + -exec truncate -s +1 {} +
      ;;
  esac
  if [[ $step == tree || $step == file ]]; then
    who=$LOCKSTEP_ATTEMPT
    record made "$LOCKSTEP_PHASE" "$index" "$LOCKSTEP_ARTIFACTS"
  fi
  shift
done
exec "${@:2}"
