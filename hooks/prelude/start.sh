# The prelude: the agent's shell reads it before each call. It suits bash 3.2 and zsh.
# It reads itself a second time under known options, and then gives the user's options back.
if [ -z "${_rtk_loading-}" ]; then
  { _rtk_flags=$-; set +avx; } 2>/dev/null
  typeset +x _rtk_flags
  _rtk_self=@SELF@ _rtk_loading=1 _rtk_relax= _rtk_posix= _rtk_shopts=
  if [ -n "${ZSH_VERSION-}" ]; then
    emulate -R zsh +o aliases -c '. "$_rtk_self"' || :
    [ -z "$_rtk_relax" ] || setopt no_nomatch no_bad_pattern
  else
    for _rtk_name in expand_aliases failglob nocasematch; do
      if shopt -q $_rtk_name; then _rtk_shopts="$_rtk_shopts $_rtk_name"; shopt -u $_rtk_name; fi
    done
    case :$SHELLOPTS: in *:posix:*) _rtk_posix=1; set +o posix;; esac
    set +efkuC
    . "$_rtk_self"
    [ -z "$_rtk_posix" ] || set -o posix
    case $_rtk_flags in *C*) set -C;; esac
    for _rtk_name in e f k u; do case $_rtk_flags in *$_rtk_name*) set -$_rtk_name;; esac; done
  fi
  _rtk_loading=
  _rtk_name=
  case $_rtk_flags in *a*) _rtk_name=a;; esac
  case $_rtk_flags in *v*) _rtk_name=v$_rtk_name;; esac
  case $_rtk_flags in *x*) _rtk_name=x$_rtk_name;; esac
  [ -z "$_rtk_shopts" ] || shopt -s $_rtk_shopts # last, since nocasematch would confuse the flags
  [ -z "$_rtk_name" ] || set -$_rtk_name
  return 0
fi

_rtk_path=@RTK@ _rtk_calls=@CALLS@ _rtk_owner=@OWNER@ _rtk_others=@OTHERS@
_rtk_cwd=$PWD _rtk_home=${HOME-} _rtk_search=$PATH
_rtk_script=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
_rtk_call= _rtk_reports= _rtk_shared= _rtk_guards= _rtk_shell=bash
[ -z "${ZSH_VERSION-}" ] || { _rtk_shell=zsh; setopt null_glob; }

# A login shell may have reset PATH, and the model is told to run `rtk recall` and `rtk undo`.
case $_rtk_script in *"rtk "*)
  { command -v rtk || hash -p "$_rtk_path" rtk || hash rtk="$_rtk_path"; } >/dev/null 2>&1;;
esac

# The shell's own files go beside the call's record, or in a sandbox to the spool.
_rtk_work=$_rtk_calls
[ -w "$_rtk_work" ] || for _rtk_name in "${TMPDIR:-/tmp}" /tmp; do
  _rtk_work=/dev/null
  case $_rtk_name/ in "$PWD"/*) continue;; esac
  _rtk_name=${_rtk_name%/}/@SPOOL@
  [ -d "$_rtk_name/calls" ] || command -p mkdir -m 700 "$_rtk_name" "$_rtk_name/calls" 2>/dev/null
  if [ -O "$_rtk_name" ] && [ ! -L "$_rtk_name" ] && [ -w "$_rtk_name/calls" ]; then
    _rtk_work=$_rtk_name/calls
    break
  fi
done

# A record whose text fits calls this with its ID and its folder. Only one shell can take it: where the file
# of another is there already, the arguments are dropped.
function _rtk_take {
  [ -n "$_rtk_any_folder" ] || [ . -ef "$2" ] || return 1
  set -C
  { echo $_rtk_shell >"$_rtk_work/$1.taken"; } 2>/dev/null || [ ! -e "$_rtk_work/$1.taken" ] || set --
  set +C
  _rtk_call=${1-} _rtk_reports=$_rtk_work/${1-}.report
  [ -n "$_rtk_call" ]
}
function _rtk_exit_call { :; }

# The conversation's records come first, the newest first. Some shells are not told their conversation.
_rtk_any_folder=@ANY_FOLDER@
for _rtk_name in "$_rtk_calls/$_rtk_owner".*.sh; do
  [ ! -O "$_rtk_name" ] || . "$_rtk_name"
  [ -z "$_rtk_call" ] || break
done 2>/dev/null
if [ -z "$_rtk_call" ] && [ -n "$_rtk_others" ]; then
  _rtk_any_folder=
  for _rtk_name in "$_rtk_calls/$_rtk_others"-*.sh; do
    [ ! -O "$_rtk_name" ] || . "$_rtk_name"
    [ -z "$_rtk_call" ] || break
  done 2>/dev/null
fi
if [ -z "$_rtk_call" ]; then
  _rtk_reports=
  { echo $_rtk_shell >|"$_rtk_work/${_rtk_others:-$_rtk_owner}.shell"; } 2>/dev/null
  case "'$_rtk_script" in @WOULD_NOTICE@) ;; *) _rtk_guards=1;; esac
  [ ! -r @FUNCTIONS@ ] || . @FUNCTIONS@
fi

# The trap must not change the status, be traced, or stop at an unset variable. A start-up file's own trap stays.
function _rtk_exit {
  set +eu
  [ ! -s "$_rtk_reports" ] || command -p cat "$_rtk_reports"
  ! typeset -f _rtk_dumps >/dev/null || _rtk_dumps
  _rtk_exit_call
  [ -z "$_rtk_call" ] || echo ended >>"$_rtk_work/$_rtk_call.told"
  @AT_EXIT@
}
case ${BASH_VERSION:+${RTK_OUTER_BASH_ENV-${BASH_ENV-}}} in
  "" | */rtk-env.sh) ;;
  *) [ -z "$(trap -p EXIT)" ] || return 0;;
esac
trap '{ _rtk_status=$?; set +xv; } 2>/dev/null; _rtk_exit "$_rtk_status" 2>/dev/null || :' EXIT
