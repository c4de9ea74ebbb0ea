#!/bin/sh
# usage: test.sh [first [last]]
# Lets GCC vectorise only those loops, and runs the result. With no argument it prints how many there are.
counter=${1:+-fdbg-cnt=vect_loop:$1-${2:-$1}}
gcc -O3 --param=vect-epilogues-nomask=0 "${counter:--fdbg-cnt-list}" "$(dirname "$0")/kernels.c" -o kernels || exit 125
./kernels
