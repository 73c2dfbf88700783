/** A line of bash, for when no git runs. One that was killed leaves its locks, which stop every later one. */
export const REMOVE_LOCKS = `find .git -name objects -prune -o -name '*.lock' -type f -exec rm -f {} + 2>/dev/null || true`;
