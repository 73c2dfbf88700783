// Monaco cannot read CSS variables, so its theme is built from the page's, and again when that changes.
import { isDark, onThemeChange } from '@/components/platform/theme';
import { styleOf } from '@/components/ui/style-of';
import { monaco } from './monaco';

export const THEME = 'berth';

/** The build shortens `#ffffff` to `#fff`, which Monaco refuses. */
function color(name: string): string {
  const hex = styleOf(`--color-${name}`);
  return hex.length > 5 ? hex : hex.replace(/\w/g, '$&$&');
}

/** The same few colours as code in the chat. */
const TOKENS = {
  ink: ['', 'delimiter', 'type', 'variable', 'attribute.name', 'operator'],
  accent: ['keyword', 'tag', 'key', 'metatag', 'string.key.json', 'string.link'],
  success: ['string', 'regexp', 'attribute.value'],
  warning: ['number', 'constant', 'keyword.json'],
  muted: ['comment', 'annotation'],
};

function defineTheme(): void {
  monaco.editor.defineTheme(THEME, {
    base: isDark() ? 'vs-dark' : 'vs',
    inherit: false,
    rules: [
      ...Object.entries(TOKENS).flatMap(([name, tokens]) =>
        tokens.map((token) => ({ token, foreground: color(name) })),
      ),
      { token: 'strong', fontStyle: 'bold' },
      { token: 'emphasis', fontStyle: 'italic' },
    ],
    colors: {
      focusBorder: color('accent'),
      'editor.background': color('canvas'),
      'editor.foreground': color('ink'),
      'editor.lineHighlightBackground': `${color('hover')}80`,
      'editor.selectionBackground': `${color('accent')}40`,
      'editor.inactiveSelectionBackground': `${color('accent')}20`,
      'editorIndentGuide.background1': color('line'),
      'editorIndentGuide.activeBackground1': color('line-strong'),
      'editorLineNumber.foreground': color('muted'),
      'editorLineNumber.activeForeground': color('ink'),
      'editorLineNumber.dimmedForeground': color('muted'),
      'editorWidget.background': color('raised'),
      'editorWidget.border': color('line'),
      'diffEditor.insertedLineBackground': color('success-soft'),
      'diffEditor.insertedTextBackground': `${color('success')}20`,
      'diffEditor.removedLineBackground': color('danger-soft'),
      'diffEditor.removedTextBackground': `${color('danger')}20`,
      'scrollbar.shadow': color('line'),
      'scrollbarSlider.background': `${color('line-strong')}80`,
      ...Object.fromEntries(
        [1, 2, 3].map((depth) => [`editorBracketHighlight.foreground${depth}`, color('ink')]),
      ),
    },
  });
}
defineTheme();
onThemeChange(defineTheme);

export const editorOptions = {
  fontFamily: styleOf('--font-mono'),
  fontSize: 13,
  lineHeight: 20,
  lineNumbersMinChars: 4,
  minimap: { enabled: false },
  padding: { top: 8, bottom: 8 },
  scrollBeyondLastLine: false,
  scrollbar: { verticalScrollbarSize: 10, horizontalScrollbarSize: 10 },
  overviewRulerBorder: false,
  fixedOverflowWidgets: true,
  hideCursorInOverviewRuler: true,
  unusualLineTerminators: 'off',
} satisfies monaco.editor.IEditorOptions;
