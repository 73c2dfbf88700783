import { monaco } from '@/components/content/monaco/monaco';
import type { Problem } from '@/lib/protocol/diagnostics';

const OWNER = 'language-server';

/** Monaco moves the marks along with later typing. */
export function markProblems(model: monaco.editor.ITextModel, problems: Problem[]): void {
  // Monaco finds syntax errors in TypeScript by itself.
  const own = monaco.editor.getModelMarkers({ resource: model.uri }).filter(({ owner }) => owner !== OWNER);
  const markers = problems
    .filter(
      ({ line, code }) => !own.some((marker) => marker.startLineNumber === line && marker.code === code),
    )
    .map(({ severity, line, column, endLine, endColumn, message, code }) => ({
      severity: severity === 'error' ? monaco.MarkerSeverity.Error : monaco.MarkerSeverity.Warning,
      startLineNumber: line,
      startColumn: column,
      endLineNumber: endLine,
      endColumn,
      message,
      code,
    }));
  monaco.editor.setModelMarkers(model, OWNER, markers);
}
