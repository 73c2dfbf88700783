const FOLDERS =
  /\/(\.git|\.config\/git|\.claude(?!\/worktrees\/)|\.vscode|\.idea|\.husky|\.cargo|\.devcontainer|\.yarn|\.mvn|\.local\/(bin|lib|share\/pnpm))(\/|$)/;
const FILES =
  /\/(\.mcp\.json|\.claude\.json|\.gitconfig|\.gitmodules|\.(bash|zsh)rc|\.(bash_|z)?profile|\.envrc|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|\.pre-commit-config\.yaml|lefthook\.yml)$/;

/**
 * Files that decide what other commands run. Editing one is as good as running a command,
 * so neither a path in an allow rule nor `acceptEdits` covers them.
 */
export function isProtected(path: string): boolean {
  return FOLDERS.test(path) || FILES.test(path);
}
