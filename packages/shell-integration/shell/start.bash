# Given to bash as --rcfile: reads the user's own start-up files, then adds the integration.

__shijimi_start_nonce=${SHIJIMI_NONCE-} __shijimi_inherited=$PATH
builtin unset SHIJIMI_NONCE
if [[ ${SHIJIMI_RESTART-} == plain ]]; then
  builtin set -- ~/.bashrc # All that `exec bash` reads.
else
  if [[ -r /etc/profile ]]; then builtin source /etc/profile; fi
  builtin set -- ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc
fi
builtin unset SHIJIMI_RESTART
# Some systems' profile starts PATH afresh, which would lose what the editor was started with.
if [[ :$PATH: != *:"$__shijimi_inherited":* ]]; then
  IFS=: builtin read -ra __shijimi_folders <<<"$PATH"
  PATH=$__shijimi_inherited
  for __shijimi_file in "${__shijimi_folders[@]}"; do
    if [[ :$PATH: != *:"$__shijimi_file":* ]]; then PATH=$PATH:$__shijimi_file; fi
  done
fi

for __shijimi_file in "$@" ''; do
  if [[ -r $__shijimi_file ]]; then break; fi
done
builtin set --
if [[ $__shijimi_file ]]; then builtin source "$__shijimi_file"; fi

SHIJIMI_NONCE=$__shijimi_start_nonce
builtin unset __shijimi_start_nonce __shijimi_inherited __shijimi_folders __shijimi_file
builtin source "${BASH_SOURCE[0]%start.bash}integration.bash"

# Sends `exec bash` through this file again. No hook sees a line before it runs, and a function named exec would
# undo `exec >file`. So an alias adds a word, which expands to nothing unless what follows it is in the table.
if ((BASH_VERSINFO[0] >= 5)) && [[ ${__shijimi_nonce-} && -z ${BASH_ALIASES[exec]-} ]]; then
  builtin declare -A __shijimi_restarts
  for __shijimi_word in bash "$BASH" '$BASH' '"$BASH"' {,/usr}/bin/bash '$SHELL' '"$SHELL"'; do
    if [[ $__shijimi_word == *SHELL* && ${SHELL-} != */bash ]]; then continue; fi
    for __shijimi_flag in '' ' -l' ' --login'; do __shijimi_restarts[". $__shijimi_word$__shijimi_flag"]=6; done
  done
  __shijimi_restart=("$BASH" -c 'SHIJIMI_NONCE=$1 SHIJIMI_RESTART=${4-plain} exec "$3" --rcfile "$2"'
    bash "$__shijimi_nonce" "${BASH_SOURCE[0]}")
  builtin alias exec='exec ${__shijimi_restart+"${__shijimi_restart[@]:0:${__shijimi_restarts[.${BASH_COMMAND#*\"\}}]-0}}"}'
  builtin unset __shijimi_word __shijimi_flag
fi
