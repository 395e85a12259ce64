# zsh reads this because ZDOTDIR points here. ZDOTDIR is put back first, so every other start-up file,
# the system's included, sees the user's own value.

if [[ -n ${SHIJIMI_ZDOTDIR+set} ]]; then ZDOTDIR=$SHIJIMI_ZDOTDIR; else builtin unset ZDOTDIR; fi
builtin unset SHIJIMI_ZDOTDIR

# Loaded before the user's aliases and options exist. It does its work at the first prompt.
builtin source "${${(%):-%x}:h:h}/integration.zsh"
__shijimi_zdotdir=${${(%):-%x}:h}

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR-$HOME}/.zshenv"; fi
