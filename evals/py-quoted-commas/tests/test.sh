#!/bin/bash
# The last line is looked for, since the code under test could exit early with status 0.
set -o pipefail
python3 -I -B "$(dirname "$0")/check.py" | grep -x 'All checks passed.'
