# shellcheck shell=bash
# What the proofs share: a scratch folder, processes that end with the script, and checks that say what they saw.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$root/bin:$PATH
lockstep --version >&2

scratch=$(mktemp -d)
cd "$scratch"
unset "${!LOCKSTEP_@}"
export LOCKSTEP_KEY_FILE=$scratch/cluster.key
started=()
undo=()

clean_up() {
  local status=$? step
  ((${#started[@]} == 0)) || kill -9 "${started[@]}" 2>/dev/null || :
  wait 2>/dev/null
  for step in "${undo[@]}"; do $step; done
  if ((status)); then echo "FAILED; the logs are in $scratch"; else rm -rf "$scratch"; fi
}
trap clean_up EXIT

# background NAME COMMAND...: the command must end by exec'ing the process, which logs to NAME.log.
background() {
  "${@:2}" >"$1.log" 2>&1 &
  started+=($!)
}

# check CLAIM COMMAND...
check() {
  "${@:2}" || { echo "not true: $1" && exit 1; }
  echo "ok: $1"
}

# eventually CLAIM COMMAND...
eventually() {
  local deadline=$((SECONDS + 90))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "never true: $1" && exit 1; }
    sleep 0.2
  done
  echo "ok: $1"
}

# prints PATTERN COMMAND...: whatever its exit code.
prints() {
  [[ $("${@:2}" 2>&1) =~ $1 ]]
}

# exits CODE COMMAND...
exits() {
  local status=0
  "${@:2}" &>/dev/null || status=$?
  ((status == $1))
}
