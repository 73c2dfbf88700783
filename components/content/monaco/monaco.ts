// Importing this loads Monaco from Berth itself and sets it up. Only lazily loaded code may import it.
import { loader } from '@monaco-editor/react';
import * as monaco from 'monaco-editor';

// The bundler finds a worker only where its URL is spelled out inside `new Worker`.
function workerFor(label: string): Worker {
  switch (label) {
    case 'typescript':
    case 'javascript':
      return new Worker(
        new URL('monaco-editor/languages/features/typescript/ts.worker.js', import.meta.url),
        { type: 'module' },
      );
    case 'json':
      return new Worker(new URL('monaco-editor/languages/features/json/json.worker.js', import.meta.url), {
        type: 'module',
      });
    case 'css':
    case 'scss':
    case 'less':
      return new Worker(new URL('monaco-editor/languages/features/css/css.worker.js', import.meta.url), {
        type: 'module',
      });
    case 'html':
    case 'handlebars':
    case 'razor':
      return new Worker(new URL('monaco-editor/languages/features/html/html.worker.js', import.meta.url), {
        type: 'module',
      });
    default:
      return new Worker(new URL('monaco-editor/editor/editor.worker.js', import.meta.url), {
        type: 'module',
      });
  }
}

self.MonacoEnvironment = { getWorker: (_id, label) => workerFor(label) };
loader.config({ monaco });

// The workers see only the open files, without packages or settings, so they can judge syntax and nothing more.
for (const language of [monaco.typescript.typescriptDefaults, monaco.typescript.javascriptDefaults]) {
  language.setDiagnosticsOptions({ noSemanticValidation: true, noSuggestionDiagnostics: true });
  language.setCompilerOptions({ ...language.getCompilerOptions(), jsx: monaco.typescript.JsxEmit.Preserve });
}
monaco.json.jsonDefaults.setDiagnosticsOptions({
  validate: true,
  comments: 'ignore',
  trailingCommas: 'ignore',
  schemaRequest: 'ignore',
  enableSchemaRequest: false,
});
monaco.css.cssDefaults.setOptions({ ...monaco.css.cssDefaults.options, validate: false });

export { monaco };
