# shijimi's zsh integration: reports each command, its exit code, the directory and the line being edited.
# It forks nothing and leaves the prompt alone. The two hooks run for every command, so they do little.

if [[ -o interactive ]]; then
  builtin typeset -g __shijimi_nonce="${SHIJIMI_NONCE:-${__shijimi_nonce-}}" __shijimi_fd="${__shijimi_fd-1}"
  builtin typeset -g __shijimi_cwd= __shijimi_path= __shijimi_text= __shijimi_zdotdir="${__shijimi_zdotdir-}"
  builtin typeset -g __shijimi_c=";$__shijimi_nonce"$'\a\e]133;C;nonce='"$__shijimi_nonce"$'\a'
  builtin typeset -g __shijimi_a=";nonce=$__shijimi_nonce"$'\a\e]133;A;nonce='"$__shijimi_nonce"$'\a'

  function __shijimi_escape {
    builtin emulate -L zsh
    __shijimi_text=${${${${${1//\\/\\x5c}//;/\\x3b}//$'\n'/\\x0a}//$'\e'/\\x1b}//$'\a'/\\x07}
    __shijimi_text=${${__shijimi_text//$'\x18'/\\x18}//$'\x1a'/\\x1a}
  }

  function __shijimi_preexec {
    case "${1:-;} $3" in
      (*[\\\;[:cntrl:]]*|*exec\ *|*source\ *|.\ *|omz\ *) __shijimi_unusual "${1:-$3}" "$3" ;;
      (*) builtin print -rnu "$__shijimi_fd" -- $'\e]633;E;'"$1$__shijimi_c" ;;
    esac
  }

  function __shijimi_unusual {
    builtin emulate -L zsh
    builtin local MATCH MBEGIN MEND match mbegin mend
    __shijimi_escape "$1"
    builtin print -rnu $__shijimi_fd -- $'\e]633;E;'"$__shijimi_text$__shijimi_c"
    # $2 has its aliases expanded. Only commands that cannot care about ZDOTDIR may come first.
    builtin local first='((cd|clear|reset|rehash)( [^;&|$`]*)?(&&|;|'$'\n'')[[:space:]]*)*'
    builtin local restart='exec (-l )?([^ ]*/)?(zsh|"?\$\{?SHELL\}?"?)( -l| --login)?'
    if [[ -n $__shijimi_zdotdir && $2 =~ "^($first$restart|omz reload)\$" ]]; then
      # The shell is restarting itself: send its successor through the same start-up, or undo this if it does not.
      builtin typeset -g __shijimi_undo="builtin unset ZDOTDIR SHIJIMI_ZDOTDIR SHIJIMI_NONCE"
      if (( $+ZDOTDIR )); then __shijimi_undo+="; builtin typeset -g ZDOTDIR=${(q)ZDOTDIR}"; fi
      if [[ ${(t)ZDOTDIR} == *export* ]]; then
        builtin export SHIJIMI_ZDOTDIR=$ZDOTDIR
        __shijimi_undo+="; builtin export ZDOTDIR"
      fi
      builtin sched +0 'builtin eval "$__shijimi_undo"'
      builtin export ZDOTDIR=$__shijimi_zdotdir SHIJIMI_NONCE=$__shijimi_nonce
    elif (( $+builtins[sched] )); then
      builtin sched +0 __shijimi_setup # A sourced file may assign the hook arrays afresh.
    fi
  }

  function __shijimi_precmd {
    builtin print -rnu "$__shijimi_fd" -- $'\e]133;D;'"$?$__shijimi_a"
    [[ $PWD == "$__shijimi_cwd" ]] || __shijimi_directory
  }

  function __shijimi_directory {
    __shijimi_cwd=$PWD
    __shijimi_escape "$PWD"
    builtin print -rnu "$__shijimi_fd" -- $'\e]633;P;Cwd='"$__shijimi_text;$__shijimi_nonce"$'\a'
  }

  function __shijimi_edit {
    builtin emulate -L zsh
    builtin local report=$'\e]7770;'"$__shijimi_nonce;edit"
    (( PENDING )) && builtin return 0
    if [[ $SHIJIMI_COMPLETION_PREVIEW == 0 ]]; then builtin return 0; fi
    if [[ $CONTEXT == start && $KEYMAP == (main|emacs|viins) ]] && (( $#BUFFER < 1000 )); then
      __shijimi_escape "$LBUFFER"; report+=";$__shijimi_text"
      __shijimi_escape "$RBUFFER"; report+=";$__shijimi_text"
    fi
    if [[ $PATH != "$__shijimi_path" ]]; then
      __shijimi_path=$PATH
      __shijimi_escape "$PATH"
      report+=$'\a\e]7770;'"$__shijimi_nonce;path;$__shijimi_text"
    fi
    builtin print -rnu $__shijimi_fd -- $report$'\a'
  }

  # Runs once the user's files are read, whatever they did to the hook arrays.
  function __shijimi_setup {
    builtin emulate -L zsh
    precmd_functions=(${precmd_functions:#__shijimi_setup})
    if [[ $SHIJIMI_SHELL_INTEGRATION == 0 ]]; then builtin return 0; fi
    preexec_functions=(${preexec_functions:#__shijimi_preexec} __shijimi_preexec)
    if (( $precmd_functions[(I)__shijimi_precmd] )); then builtin return 0; fi
    precmd_functions=(__shijimi_precmd $precmd_functions)
    # Marks get a descriptor of their own, since themes redirect standard output while they start.
    if [[ $__shijimi_fd == 1 && -w $TTY ]] && builtin zmodload -F zsh/system b:sysopen 2>/dev/null; then
      builtin sysopen -w -o cloexec -u __shijimi_fd -- $TTY
    fi
    if [[ $SHIJIMI_COMPLETION_PREVIEW != 0 && -o zle ]]; then
      builtin zmodload zsh/zle
      builtin autoload -Uz add-zle-hook-widget
      add-zle-hook-widget line-init __shijimi_edit
      add-zle-hook-widget line-pre-redraw __shijimi_edit
    fi 2>/dev/null
    if [[ -n $SHIJIMI_BIN ]] && (( ! $path[(Ie)$SHIJIMI_BIN] )); then path+=($SHIJIMI_BIN); fi
    builtin print -rnu $__shijimi_fd -- $'\e]133;D'$__shijimi_a
    __shijimi_directory
  }

  function shijimi-agent-status {
    builtin emulate -L zsh
    builtin local -A states
    states=(running working waiting blocked done done failed error unknown clear)
    if [[ -z $states[$1] ]]; then
      builtin print -u2 'usage: shijimi-agent-status running|waiting|done|failed|unknown'
      builtin return 2
    fi
    builtin print -rn -- $'\e]7501;state='$states[$1]$'\a' >/dev/tty
  }

  if builtin zmodload zsh/sched 2>/dev/null; then
    builtin sched +0 __shijimi_setup
  else
    precmd_functions+=(__shijimi_setup)
  fi
fi
builtin unset SHIJIMI_NONCE
