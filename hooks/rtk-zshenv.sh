# zsh has no BASH_ENV, so ZDOTDIR leads here. The user's own files are read as ever.
_rtk_here=$ZDOTDIR
if [ -n "${RTK_OUTER_ZDOTDIR-}" ]; then ZDOTDIR=$RTK_OUTER_ZDOTDIR; else unset ZDOTDIR; fi
[ ! -r "${ZDOTDIR:-$HOME}/.zshenv" ] || . "${ZDOTDIR:-$HOME}/.zshenv"
. "$_rtk_here/../rtk-env.sh"
