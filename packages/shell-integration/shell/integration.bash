# shijimi's bash integration: reports each command, its exit code and the directory. It forks nothing,
# sets no trap, and holds under `set -eu`.

if [[ $- == *i* && ${SHIJIMI_SHELL_INTEGRATION-} != 0 ]]; then
  __shijimi_nonce=${SHIJIMI_NONCE:-${__shijimi_nonce-}}
  __shijimi_cwd= __shijimi_empty= __shijimi_before=0 __shijimi_ran=0
  __shijimi_input='\[\e]133;B;nonce='$__shijimi_nonce'\a\]'
  # PS0 is shown when a command is about to run. Its arithmetic notes the history number, and expands to nothing.
  __shijimi_start='\e]133;C;nonce='$__shijimi_nonce'\a${__shijimi_empty:0:$((__shijimi_ran = ${HISTCMD:-0} + 1, 0))}'
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || ! builtin shopt -q promptvars; then __shijimi_start=; fi

  function __shijimi_prompt {
    builtin local status="${__shijimi_status-$?}" marks= path
    if ((__shijimi_ran)); then
      # The newest history entry is this command only if the line was added and nothing has been since.
      if ((__shijimi_ran - 1 == ${HISTCMD:-0} && ${HISTCMD:-0} == __shijimi_before + 1)); then
        builtin printf '\e]7770;%s;history;' "$__shijimi_nonce"
        HISTTIMEFORMAT= builtin history 1
        marks=$'\a'
      fi
    fi
    if [[ $__shijimi_ran != 0 || -z $__shijimi_start ]]; then marks+=$'\e]133;D;'"$status;nonce=$__shijimi_nonce"$'\a'; fi
    if [[ $PWD != "$__shijimi_cwd" ]]; then
      __shijimi_cwd=$PWD
      path=${PWD//\\/\\x5c}
      path=${path//;/\\x3b} path=${path//$'\e'/\\x1b} path=${path//$'\a'/\\x07} path=${path//$'\n'/\\x0a}
      marks+=$'\e]633;P;Cwd='"$path;$__shijimi_nonce"$'\a'
    fi
    builtin printf '%s\e]133;A;nonce=%s\a' "$marks" "$__shijimi_nonce"
    __shijimi_ran=0 __shijimi_before=${HISTCMD:-0}
    # Themes write these afresh at every prompt.
    if [[ ${PS1-} != *"$__shijimi_input"* ]]; then PS1=${PS1-}$__shijimi_input; fi
    if [[ ${PS0-} != *"$__shijimi_start"* ]]; then PS0=${PS0-}$__shijimi_start; fi
  }

  # Before 5.1 there is one hook string. The status is saved at its start, and handed on unchanged.
  function __shijimi_save {
    __shijimi_status=$?
    builtin return "$__shijimi_status"
  }
  function __shijimi_wrap {
    builtin local first=$'__shijimi_save && :\n' last=$'\n__shijimi_prompt; __shijimi_wrap' hooks="${PROMPT_COMMAND-}"
    hooks=${hooks//"$first"/} hooks=${hooks//"$last"/}
    PROMPT_COMMAND=$first$hooks$last
  }

  if ! builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; then
    # It is read-only, as on audited hosts. So the prompt carries the marks, and commands are read from the screen.
    if [[ $__shijimi_start && ${PS1-} != *"$__shijimi_input"* ]]; then
      __shijimi_cwd='\e]633;P;Cwd=${PWD//[[:cntrl:];]/?};'$__shijimi_nonce'\a'
      PS1='\[\e]133;D;$?;nonce='$__shijimi_nonce'\a'$__shijimi_cwd'\e]133;A;nonce='$__shijimi_nonce'\a\]'${PS1-}$__shijimi_input
      PS0=${PS0-}$__shijimi_start
      builtin printf '\e]133;D;;nonce=%s\a' "$__shijimi_nonce" # So that a redrawn prompt ends no command.
    fi
  elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
    __shijimi_wrap
  elif [[ ${PROMPT_COMMAND[*]-} != *__shijimi_prompt* ]]; then
    # Each element sees the real status. Element 0 is left to tools that treat the variable as a string.
    PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
    PROMPT_COMMAND[99]=__shijimi_prompt
  fi
  if [[ $__shijimi_start && ${PROMPT_COMMAND[99]-} == __shijimi_prompt ]]; then
    # If a command removes the hook, as reading .bashrc again can, the next one ends its record and puts it back.
    __shijimi_end=$'\e]133;D;;nonce='$__shijimi_nonce$'\a' __shijimi_prompt=0
    __shijimi_start='${__shijimi_end:${PROMPT_COMMAND[99]+99}+0}${-:0:0*${PROMPT_COMMAND[99]:=__shijimi_prompt}}'$__shijimi_start
  fi
  # Exported, the marks would reach child shells that have no hook to go with them.
  builtin export -n PS0 PS1

  # POSIX mode refuses this name.
  builtin shopt -qo posix || function shijimi-agent-status {
    case ${1-} in
      running) builtin set working ;;
      waiting) builtin set blocked ;;
      done) ;;
      failed) builtin set error ;;
      unknown) builtin set clear ;;
      *)
        builtin echo 'usage: shijimi-agent-status running|waiting|done|failed|unknown' >&2
        builtin return 2
        ;;
    esac
    builtin printf '\e]7501;state=%s\a' "$1" >/dev/tty
  }

  if [[ ${SHIJIMI_BIN-} && :$PATH: != *:"$SHIJIMI_BIN":* ]]; then PATH=$PATH:$SHIJIMI_BIN; fi
fi
builtin unset SHIJIMI_NONCE
