#!/bin/sh
# Plays an agent that edits a scratch project, and has you review its work in the terminal. It leaves nothing behind.
set -eu
cd "$(dirname "$0")/.."
cargo build --locked
PATH=${CARGO_TARGET_DIR:-$PWD/target}/debug:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" USERPROFILE="$scratch"
mkdir "$scratch/shop"
cd "$scratch/shop"

cat >cart.py <<'END'
def total(prices):
    return sum(prices)
END

redline mode after >/dev/null
redline call >/dev/null <<'END'
<apply_patch>
<patch>
*** Begin Patch
*** Add File: tax.py
+RATE = 0.25
*** Update File: cart.py
@@
+from tax import RATE
+
 def total(prices):
-    return sum(prices)
+    return sum(prices) * (1 + RATE)
*** End Patch
</patch>
</apply_patch>
END

echo "An agent has added tax to a shop. These are its changes."
if [ -t 0 ]; then redline review; else redline changes; fi
echo
echo "The files are now:"
tail -n +1 ./*.py
