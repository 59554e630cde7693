# shellcheck shell=bash
# A task that records its start, heartbeats and end in the file "journal", for Journal.java to read.
#
#   task.sh TENTHS [COMMAND...]   works for this many tenths of a second, then runs the command
#   task.sh FILE [COMMAND...]     works until the file exists, then runs the command

set -e

# One short append is atomic, so the order of the lines is the order of events, whatever the clocks say.
note() {
  echo "$1 $LOCKSTEP_JOB $LOCKSTEP_ROUND $LOCKSTEP_PHASE $LOCKSTEP_INDEX $LOCKSTEP_ATTEMPT $LOCKSTEP_WORKER $$" >>journal
}

# Waits on a pipe that stays silent, which unlike sleep starts no process.
exec 9<> <(:)
heartbeat() {
  read -r -t 0.1 -u 9 || true
  note alive
}

if [[ $1 == --stray ]]; then
  while :; do heartbeat; done
fi

note start
# An orphan in a session of its own, which writes heartbeats until it is killed.
[[ $1 == 0 ]] || (setsid bash "$0" --stray &)

if [[ $1 == [0-9]* ]]; then
  for ((left = $1; left > 0; left--)); do heartbeat; done
else
  until [[ -e $1 ]]; do heartbeat; done
fi
"${@:2}"
echo "$LOCKSTEP_INDEX" >>"$LOCKSTEP_OUTPUT"
note end
