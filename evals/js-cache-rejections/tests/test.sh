#!/bin/bash
# The last line is looked for, since the code under test could exit early with status 0.
set -o pipefail
node "$(dirname "$0")/check.mjs" | grep -x 'All checks passed.'
