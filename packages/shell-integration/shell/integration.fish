# shijimi's fish integration: reports each command, its exit code and the directory, using builtins only.
# fish 4 sends marks of its own too; these carry the nonce, so these are the ones believed.

if status is-interactive; and test "$SHIJIMI_SHELL_INTEGRATION" != 0
    test -n "$SHIJIMI_NONCE"; and set -g __shijimi_nonce $SHIJIMI_NONCE
    set -g __shijimi_cwd
    set -q __shijimi_script; or set -g __shijimi_script (status filename)

    function __shijimi_preexec --on-event fish_preexec
        set -g __shijimi_generation $status_generation
        printf '\e]133;C;cmdline_url=%s;nonce=%s\a' (string escape --style=url -- "$argv") "$__shijimi_nonce"
        # The shell is restarting itself: give its successor this file too.
        set -l parts (string match -r -- '^ *exec +((?:[\w/.-]*/)?fish|"?\$SHELL"?)( +-l| +--login)? *$' "$argv")
        and set -l program (string replace -r -- '.*SHELL.*' "$SHELL" $parts[2]; true)
        and string match -q -- '*fish' $program
        and command -q $program
        and test -f "$__shijimi_script"
        and set -lx SHIJIMI_NONCE $__shijimi_nonce
        and exec $program (string match -r -- '-.*' "$parts[3]") --init-command "source "(string escape -- $__shijimi_script)
    end

    function __shijimi_postexec --on-event fish_postexec
        set -l code $status
        # Ctrl+Z, a background job and `set` give no status, and leave that of the command before.
        set -q status_generation; and test "$status_generation" = "$__shijimi_generation"; and set code
        printf '\e]133;D;%s;nonce=%s\a' "$code" "$__shijimi_nonce"
    end

    function __shijimi_prompt --on-event fish_prompt
        if test "$PWD" != "$__shijimi_cwd"
            set -g __shijimi_cwd $PWD
            set -l escaped (string escape --style=url -- $PWD)
            # Only ASCII needs escaping, and one escaped byte of a longer character would not decode.
            set escaped (string replace -ra '%([01].|3B|5C)' '%5Cx$1' -- $escaped)
            printf '\e]633;P;Cwd=%s;%s\a' (string unescape --style=url -- $escaped) "$__shijimi_nonce"
        end
        printf '\e]133;A;nonce=%s\a' "$__shijimi_nonce"
    end

    function shijimi-agent-status
        set -l words working blocked done error clear
        if not set -l index (contains -i -- "$argv[1]" running waiting done failed unknown)
            echo 'usage: shijimi-agent-status running|waiting|done|failed|unknown' >&2
            return 2
        end
        printf '\e]7501;state=%s\a' $words[$index] >/dev/tty
    end

    if test -n "$SHIJIMI_BIN"; and not contains -- $SHIJIMI_BIN $PATH
        set -gx PATH $PATH $SHIJIMI_BIN
    end
end
set -e SHIJIMI_NONCE
true
