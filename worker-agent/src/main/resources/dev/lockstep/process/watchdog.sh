# shellcheck shell=bash
# Kills a supervisor's processes when its lease runs out or its JVM dies. Written for bash 3.2, which macOS has.
#
# Arguments: the supervisor's id (see Mark.java); "proc" or "ps", for how to see processes; "uptime" or "date".
# Input:     "until TIME", in hundredths of a second by that clock; "add PID"; "drop PID"; the end of the pipe.
# Output:    one line when it is ready, and another before it first kills.

trap '' HUP INT QUIT TERM PIPE TSTP
id=$1 source=$2 clock=$3 deadline='' leaders=()

read_clock() {
  if [[ $clock == uptime ]]; then
    read -r now _ </proc/uptime
    now=$((10#${now/./}))
  else
    now=$((($(date +%s) + 1) * 100))
  fi
}

# Takes one order. Fails when none comes in the given hundredths of a second, or the JVM is gone.
listen() {
  local order value seconds=$(($1 / 100))
  ((BASH_VERSINFO[0] < 4)) || seconds+=.$(($1 / 10 % 10))$(($1 % 10))
  read -r -t "$seconds" order value || return
  case $order in
    until) deadline=$value ;;
    add) leaders[value]=1 ;;
    drop) unset "leaders[value]" ;;
  esac
}

# Prints each process as "pid parent session state", with the group for the session where there is no /proc.
list_processes() {
  [[ $source == proc ]] || exec ps -A -o pid= -o ppid= -o pgid= -o stat=
  local folder stat
  for folder in /proc/[0-9]*; do
    stat=''
    read -r -d '' stat <"$folder/stat"
    # shellcheck disable=SC2086
    set -- ${stat##*) }
    (($# == 0)) || echo "${folder#/proc/} $2 $4 $1"
  done
}

# The files are read in the order in which a new process gets its marks, so that none slips between two.
list_marked() {
  [[ $source == proc ]] || return
  grep -lsE "LOCKSTEP_OWNER_$id=|(^Max file locks|OFDLCK.*) +${id}[0-9]{9} " /proc/[0-9]*/{environ,fdinfo/1,limits}
}

# Kills the leaders, the marked, and the children and sessions of all those. Fails if none was alive.
sweep() {
  local ours=() alive=() table pid parent session state known=-1
  for pid in "${!leaders[@]}"; do ours[pid]=1; done
  while IFS=/ read -r _ _ pid _; do ours[pid]=1; done < <(list_marked)
  table=$(list_processes)
  while ((${#ours[@]} > known)); do
    known=${#ours[@]}
    while read -r pid parent session state; do
      [[ ${ours[pid]}${ours[parent]}${ours[session]} ]] || continue
      ours[pid]=1
      [[ $state == Z* ]] || alive[pid]=$pid
    done < <(echo "$table")
  done
  ((${#alive[@]} > 0)) || return
  # Stopped first, so that no script sees one command die and goes on to its next.
  kill -STOP -- "${alive[@]}" "${alive[@]/#/-}"
  kill -KILL -- "${alive[@]}" "${alive[@]/#/-}"
  return 0
}

echo ready
while :; do
  left=100000000
  if [[ $deadline ]]; then
    read_clock
    left=$((deadline > now ? deadline - now : 1))
  fi
  listen "$left" || break
done
echo lapsed

# A launch that was under way may still produce a process, so the watch lasts until the JVM is gone, and a little more.
parent_gone=0
while ((parent_gone < 3)); do
  for ((round = 0; round < 100; round++)); do sweep || break; done
  while listen 100; do :; done
  if ! kill -0 "$PPID" || read -r -t 0; then parent_gone=$((parent_gone + 1)); fi
  sleep 0.1
done
