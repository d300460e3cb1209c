# With no way to trace, the model still learns that a program crashed.
. "$FAULTS/lib.sh"
echo 'int main(void) { return *(volatile int *)0; }' | gcc -g -xc - -o box || broken "no compiler"
shown=$(agent './box; echo finished')
grep -qiE 'SIGSEGV|segmentation' <<<"$shown" || fault "it looks like a success: $shown"
