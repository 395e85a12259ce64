# Given to bash as --rcfile: reads the user's own start-up files, then adds the integration.

__shijimi_start_nonce=${SHIJIMI_NONCE-} __shijimi_inherited=$PATH
builtin unset SHIJIMI_NONCE
if [[ -r /etc/profile ]]; then builtin source /etc/profile; fi
# Some systems' profile starts PATH afresh, which would lose what the editor was started with.
if [[ :$PATH: != *:"$__shijimi_inherited":* ]]; then
  IFS=: builtin read -ra __shijimi_folders <<<"$PATH"
  PATH=$__shijimi_inherited
  for __shijimi_file in "${__shijimi_folders[@]}"; do
    if [[ :$PATH: != *:"$__shijimi_file":* ]]; then PATH=$PATH:$__shijimi_file; fi
  done
fi

for __shijimi_file in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc ''; do
  if [[ -r $__shijimi_file ]]; then break; fi
done
if [[ $__shijimi_file ]]; then builtin source "$__shijimi_file"; fi

SHIJIMI_NONCE=$__shijimi_start_nonce
builtin unset __shijimi_start_nonce __shijimi_inherited __shijimi_folders __shijimi_file
builtin source "${BASH_SOURCE[0]%start.bash}integration.bash"
