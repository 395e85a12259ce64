# shijimi follow hook, format 1. `shj hooks install` writes this file and `shj hooks uninstall` removes it.
#
# Leaves an agent's hook payload (stdin) in the inbox of the editor that has the agent's project open.
# It never waits for the editor, prints nothing and always succeeds.
exec >/dev/null 2>&1
umask 077
LC_ALL=C
export LC_ALL

if [ -n "${XDG_RUNTIME_DIR-}" ]; then
  folder=$XDG_RUNTIME_DIR/shijimi-editors
else
  folder=${TMPDIR:-/tmp}/shijimi-editors-$(id -u)
fi
own=${SHIJIMI_SOCKET:+${SHIJIMI_SOCKET%.sock}.d}

# Whether entry $1 is a running editor of ours. Sets $window.
running() {
  [ -O "${1%/*}" ] && [ ! -L "${1%/*}" ] && read -r format pid window <"$1/owner" &&
    [ "$format" = 1 ] && kill -0 "$pid"
}

set --
for entry in "$folder"/*.d; do
  [ "$entry" != "$own" ] && running "$entry" && set -- "$@" "$entry"
done
if [ -n "$own" ] && running "$own"; then set -- "$own" "$@"; else own=; fi
# The payload is read even so: an agent reports a pipe that closes early.
[ $# -gt 0 ] || exec cat

# The agent's environment may be another session's, so its word on the folder counts. That comes early in
# the payload. A name that JSON had to escape is not decoded: agents run their hooks in that same folder.
head=$(dd bs=4096 count=1)
case $head in
*'"cwd"'*) cwd=${head#*'"cwd"'} && cwd=${cwd#*'"'} && cwd=${cwd%%'"'*} ;;
*) cwd=. ;;
esac
case $cwd in *\\*) cwd=. ;; esac

# Sets $found to the best of the entries whose workspace is $here.
choose() {
  found=
  for entry; do
    [ "$entry/root" -ef "$here/" ] || continue
    if [ "$entry" = "$own" ]; then found=$own && return; fi
    [ -z "$outside" ] || continue
    if [ -n "$found" ] && [ -n "${TMUX_PANE-}" ]; then
      mine=${mine:-$(tmux display-message -p -t "$TMUX_PANE" '#{window_id}')}
      running "$found" && [ "$window" = "${mine:-none}" ] && held=1 || held=
      running "$entry" && [ "$window" = "${mine:-none}" ] && offered=1 || offered=
      if [ "$held" != "$offered" ]; then
        [ -z "$offered" ] || found=$entry
        continue
      fi
    fi
    if [ -z "$found" ] || [ "$entry/owner" -nt "$found/owner" ]; then found=$entry; fi
  done
}

# The nearest workspace wins. Beyond the agent's repository only the terminal's own editor counts.
found= outside= mine=
if [ -n "$cwd" ] && cd -P -- "$cwd"; then
  here=${PWD%/}
  while choose "$@"; [ -z "$found" ] && [ -n "$here" ]; do
    [ ! -e "$here/.git" ] || outside=1
    here=${here%/*}
  done
fi

[ -n "$found" ] || exec cat
# The empty second file says that the first is whole. Renaming would cost one more process.
{ printf %s "$head" && cat; } >"$found/inbox/$$.json" && true >"$found/inbox/$$.ready"
exit 0
