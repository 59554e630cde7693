# shellcheck shell=bash
# Kills a supervisor's processes when its lease runs out or its JVM dies. Written for bash 3.2, which macOS has.
#
# Arguments: the supervisor's id (see Mark.java); "proc" or "ps", for how to see processes; "uptime" or "date";
#            the agent's OOM score.
# Input:     "until TIME", in hundredths of a second by that clock; "add PID"; "drop PID"; "resume PID";
#            the end of the pipe.
# Output:    one line when it is ready, and another before it first kills.
#
# Where there is a /proc it uses only builtins, with no subshell, because tasks may have used up all processes.

trap '' HUP INT QUIT TERM PIPE TSTP
id=$1 source=$2 clock=$3 deadline='' leaders=()
[[ $clock == uptime ]] || { SECONDS=0 && began=$(date +%s); }

read_clock() {
  if [[ $clock == uptime ]]; then
    read -r now _ </proc/uptime
    now=$((10#${now/./}))
  else
    now=$(((began + SECONDS + 1) * 100))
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
    resume) kill -CONT "$value" ;;
  esac
}

# Sets "fields" to those of a process's stat file, from its state on. Fails if the process has gone.
read_stat() {
  local stat=''
  read -r -d '' stat <"/proc/$1/stat"
  # shellcheck disable=SC2206
  fields=(${stat##*) })
  [[ $stat ]]
}

is_marked() {
  local text=''
  read -r -d '' text <"/proc/$1/limits"
  [[ $text =~ Max\ file\ locks\ +${id}[0-9]{9}\  ]] && return
  # This leaves out the NULs between the variables.
  read -r -N 10000000 text <"/proc/$1/environ"
  [[ $text == *"LOCKSTEP_OWNER_$id="* ]]
}

# Fills "parents" and "sessions" by pid, and adds to "ours" and "zombies". Without /proc a group stands for a session.
list_processes() {
  local pid parent group state
  if [[ $source != proc ]]; then
    while read -r pid parent group state; do
      parents[pid]=$parent sessions[pid]=$group
      [[ $state != Z* ]] || zombies[pid]=1
    done < <(exec ps -A -o pid= -o ppid= -o pgid= -o stat=)
    return
  fi
  for pid in /proc/[0-9]*; do
    pid=${pid#/proc/}
    # The JVM has a process's mark while it starts one, and nothing that is older than the JVM can be ours.
    ((pid != PPID && pid != $$)) && read_stat "$pid" && ((fields[19] >= jvm_began)) || continue
    parents[pid]=${fields[1]} sessions[pid]=${fields[3]}
    [[ ${fields[0]} != Z ]] || ((fields[17] > 1)) || zombies[pid]=1
    ! is_marked "$pid" || ours[pid]=1
  done
}

# Kills the leaders, the marked, and the children and sessions of all those. Fails if none was alive.
sweep() {
  local ours=() alive=() parents=() sessions=() zombies=() pid known=-1
  for pid in "${!leaders[@]}"; do ours[pid]=1; done
  list_processes
  while ((${#ours[@]} > known)); do
    known=${#ours[@]}
    for pid in "${!parents[@]}"; do
      [[ ${ours[pid]}${ours[parents[pid]]}${ours[sessions[pid]]} ]] || continue
      ours[pid]=1
      [[ ${zombies[pid]} ]] || alive[pid]=$pid
    done
  done
  ((${#alive[@]} > 0)) || return
  # Stopped first, so that no script sees one command die and goes on to its next.
  kill -STOP -- "${alive[@]}" "${alive[@]/#/-}"
  kill -KILL -- "${alive[@]}" "${alive[@]/#/-}"
  return 0
}

pause() {
  if [[ $source == proc ]]; then
    # Opened for writing too, the pipe of orders has no end, so this waits even when the JVM is gone.
    listen 10 <>/proc/self/fd/0
  else
    sleep 0.1
  fi
}

if [[ $source == proc ]]; then
  read_stat "$PPID" && jvm_began=${fields[19]}
  # A watchdog that started during a launch has inherited what was meant for the task.
  ulimit -S -x hard
  echo "$4" >/proc/self/oom_score_adj
else
  # Bash exits if it cannot fork, as for ps. The leaders' groups can be killed without that.
  trap 'for pid in "${!leaders[@]}"; do kill -KILL -- "$pid" "-$pid"; done' EXIT
fi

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
  pause
done
