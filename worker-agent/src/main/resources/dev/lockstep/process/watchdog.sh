# shellcheck shell=bash
# Kills a supervisor's processes when its lease expires or its JVM dies. Written for bash 3.2, which macOS has.
#
# Arguments: the supervisor's id (see ProcessTag.java); "proc" or "ps", for how to list processes;
#            "uptime" or "date", for the clock; the agent's OOM score; what its cgroups' paths start with, if it has any.
# Input:     "until TIME", in hundredths of a second by that clock; "add PID"; "drop PID"; "resume PID";
#            "grace LAUNCH PID TIME", which lets a launch and its root run for that much longer; "forget LAUNCH";
#            end of file, which means that the JVM has died.
# Output:    "ready"; before it first kills, "spares LAUNCH..."; and before it kills one of those, "kills LAUNCH".
#
# Where there is a /proc it uses only builtins, with no subshell, because tasks may have used up all processes.

trap '' HUP INT QUIT TERM PIPE TSTP
id=$1 source=$2 clock=$3 cgroups=$5 deadline='' partial='' roots=() graces=() grace_roots=() spared=()
[[ $clock == uptime ]] || { SECONDS=0 && began=$(date +%s); }

read_clock() {
  if [[ $clock == uptime ]]; then
    read -r now _ </proc/uptime
    now=$((10#${now/./}))
  else
    now=$(((began + SECONDS + 1) * 100))
  fi
}

# Reads and applies one command. Fails if none comes within $1 hundredths of a second, or if the JVM has died.
# From bash 4 on, a timeout has a status above 128, and may come in the middle of a line.
read_command() {
  local text='' status=0 verb value launch seconds=$(($1 / 100))
  ((BASH_VERSINFO[0] < 4)) || seconds+=.$(($1 / 10 % 10))$(($1 % 10))
  IFS='' read -r -t "$seconds" text || status=$?
  partial+=$text
  ((status == 0)) || return "$status"
  verb=${partial%% *} value=${partial#* } partial=''
  case $verb in
    until) deadline=$value ;;
    add) roots[value]=1 ;;
    drop) unset "roots[value]" ;;
    resume) kill -CONT "$value" || : ;;
    grace)
      launch=${value%% *} value=${value#* }
      grace_roots[launch]=${value% *} graces[launch]=${value#* }
      ;;
    forget) unset "graces[value]" "grace_roots[value]" "spared[value]" ;;
  esac
}

# Whether a read that failed with status $1 shows that the JVM has died. Bash 3 gives a timeout the same status.
has_jvm_died() {
  (($1 <= 128)) && { ((BASH_VERSINFO[0] >= 4)) || ! kill -0 "$PPID"; }
}

# Sets "fields" to those of a process's stat file, from its state on. Fails if the process has gone.
read_stat() {
  local stat=''
  read -r -d '' stat <"/proc/$1/stat"
  # shellcheck disable=SC2206
  fields=(${stat##*) })
  [[ $stat ]]
}

# Whether a process has the tag of a launch that is not spared.
is_tagged() {
  local text=''
  read -r -d '' text <"/proc/$1/limits"
  if ! [[ $text =~ Max\ file\ locks\ +${id}([0-9]{9})\  ]]; then
    # read drops the NULs between the variables.
    read -r -N 10000000 text <"/proc/$1/environ"
    [[ $text =~ LOCKSTEP_OWNER_$id=([0-9]{1,9}) ]] || return
  fi
  [[ ! ${spared[10#${BASH_REMATCH[1]}]} ]]
}

# Fills "parents" and "sessions" by pid, and adds to "ours" and "zombies". Without /proc, groups replace sessions.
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
    # Skip the JVM, which has a process's tag while it starts that process, and anything older than the JVM.
    ((pid != PPID && pid != $$)) && read_stat "$pid" && ((fields[19] >= jvm_began)) || continue
    parents[pid]=${fields[1]} sessions[pid]=${fields[3]}
    [[ ${fields[0]} != Z ]] || ((fields[17] > 1)) || zombies[pid]=1
    ! is_tagged "$pid" || ours[pid]=1
  done
}

# Kills the cgroups of the launches that are not spared. It also adds to "ours", for kernels that have no cgroup.kill.
kill_cgroups() {
  local group pid
  for group in "$cgroups"[0-9]*; do
    [[ -d $group ]] || continue
    [[ ! ${spared[${group##*-}]} ]] || continue
    while read -r pid; do ours[pid]=1; done <"$group/cgroup.procs"
    echo 1 >"$group/cgroup.kill"
  done
}

# Kills root and tagged processes, and the children and session members of all those. Fails if none was alive.
kill_all() {
  local ours=() alive=() parents=() sessions=() zombies=() pid launch known=-1
  for pid in "${!roots[@]}"; do ours[pid]=1; done
  for launch in "${!spared[@]}"; do unset "ours[grace_roots[launch]]"; done
  [[ ! $cgroups ]] || kill_cgroups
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
  # All are suspended first, so that no script sees one command die and starts the next.
  kill -STOP -- "${alive[@]}" "${alive[@]/#/-}"
  kill -KILL -- "${alive[@]}" "${alive[@]/#/-}"
  return 0
}

kill_until_none_is_left() {
  local round
  for ((round = 0; round < 100; round++)); do kill_all || break; done
}

# Kills each spared launch when its grace ends, and all others again and again. Returns early if the JVM dies.
wait_out_graces() {
  local launch next
  while ((${#spared[@]} > 0)); do
    read_clock
    next=$((now + 100))
    for launch in "${!spared[@]}"; do
      if ((spared[launch] <= now)); then
        echo "kills $launch"
        unset "spared[launch]"
      elif ((spared[launch] < next)); then
        next=${spared[launch]}
      fi
    done
    kill_until_none_is_left
    while read_clock && ((now < next)); do
      read_command $((next - now)) || ! has_jvm_died $? || return
    done
  done
}

pause() {
  if [[ $source == proc ]]; then
    # Opened for writing too, the command pipe never reaches end of file, so this waits even after the JVM has died.
    read_command 10 <>/proc/self/fd/0
  else
    sleep 0.1
  fi
}

if [[ $source == proc ]]; then
  read_stat "$PPID" && jvm_began=${fields[19]}
  # A watchdog that started during a launch has inherited the task's tag and OOM score, so reset both.
  ulimit -S -x hard
  echo "$4" >/proc/self/oom_score_adj
else
  # Bash exits if it cannot fork, as for ps. The root processes' groups can still be killed then.
  trap 'for pid in "${!roots[@]}"; do kill -KILL -- "$pid" "-$pid"; done' EXIT
fi

echo ready
while :; do
  left=100000000
  if [[ $deadline ]]; then
    read_clock
    left=$((deadline > now ? deadline - now : 1))
  fi
  read_command "$left" && continue
  status=$?
  ((status > 128)) || break
  # Bash 5.2 times a read by the wall clock, so a timeout may only mean that the clock has jumped ahead.
  read_clock
  [[ ! $deadline ]] || ((now < deadline)) || break
done
if ! has_jvm_died "$status"; then
  for launch in "${!graces[@]}"; do spared[launch]=$((deadline + graces[launch])); done
fi
echo "spares ${!spared[*]}"
wait_out_graces
spared=()

# A launch in progress may still create a process, so keep killing until shortly after the JVM has died.
parent_gone=0
while ((parent_gone < 3)); do
  kill_until_none_is_left
  while read_command 100; do :; done
  if ! kill -0 "$PPID" || read -r -t 0; then parent_gone=$((parent_gone + 1)); fi
  pause
done
