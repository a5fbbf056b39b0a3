/**
 * Each script passes the words after `reeve`, up to and with the one under the cursor, to `reeve __complete`, which
 * answers with a candidate a line. Candidates are never expanded. With none, the shell offers files.
 */
export const SCRIPTS = {
  bash: `_reeve() {
  local words candidate
  # COMP_WORDS is also split at "=" and ":", which flags and the names of contexts hold.
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
  done < <("$1" __complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _reeve reeve`,

  zsh: `#compdef reeve
_reeve() {
  local -a candidates
  candidates=(\${(f)"$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
compdef _reeve reeve`,

  fish: `function __reeve_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] __complete -- $words[2..] "$current" 2>/dev/null
  or __fish_complete_path "$current"
end
complete -c reeve -f -a '(__reeve_complete)'`,
};
