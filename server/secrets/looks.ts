// What a name or a value looks like.

const SECRET_WORD =
  /(?:secret|token|passw(?:or)?d|passphrase|passcode|credentials?|(?:api|access|private)key)$|^(?:pass|pwd?|pin|salt|auth|authorization|cookie)$/;
/** `PASSWORD_2` and `TOKEN_PROD` are secrets, while `PASSWORD_FILE` and `tokenType` only speak of one. */
const QUALIFIER = /^(?:prod|production|live|staging|dev|test|old|new|value|base|b|hex|plain|raw|v)$/;
/** The word before `key`, where that opens nothing. */
const OTHER_KEY =
  /^(?:public|pub|primary|foreign|sort|partition|cache|query|storage|row|item|object|map|unique|idempotency|translation|ctrl|meta|shift|alt|hot|by|has|is)$/;
const PASSWORD = /pass|pwd?$|secret|cookie/i;

/** `maybe`: it only holds such a word, as `tokenHash` does. */
export function nameKind(name: string): 'secret' | 'maybe' | undefined {
  if (!/secret|token|pass|pw|credential|key|pin|salt|auth|cookie/i.test(name)) return undefined;
  const words = (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
  const end = words.findLastIndex((word) => !QUALIFIER.test(word));
  const [before, last = ''] = [words[end - 1], words[end]];
  if (SECRET_WORD.test(last)) return 'secret';
  if (last === 'key')
    return (before ? !OTHER_KEY.test(before) : name.startsWith('KEY')) ? 'secret' : undefined;
  return /secret|token|passw|passphrase|credential|(?:api|access|private)[_-]?key/i.test(name)
    ? 'maybe'
    : undefined;
}

export function isSecretName(name: string): boolean {
  return nameKind(name) === 'secret';
}

/** Whether its value may be several words, which a token or a key never is. */
export function namesPhrase(name: string): boolean {
  return PASSWORD.test(name);
}

/** Words and numbers do not, and most generated values do. */
export function looksRandom(value: string): boolean {
  return value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value) && !/\s/.test(value);
}

/**
 * The stricter test, for refusing something. A generator changes between capitals, small letters and digits every
 * two or three characters, and people write whole words.
 */
export function looksGenerated(value: string): boolean {
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  const chars = runs.join('').length;
  if (chars < 10 || /\s|::|123456|abcdef/i.test(value) || !/[a-z]/i.test(value)) return false;
  if (/^[\da-f-]{20,}$/i.test(value)) return /\d/.test(value) && runs.length >= 6;
  const longest = chars < 16 ? 2.2 : /\d/.test(value) ? 3.3 : 2.7;
  return chars / runs.length <= longest;
}

const REFERENCE =
  /^(?:\$[A-Z_][A-Z\d_]*|\$\d|%\w+%|%[sdv]|[$#{]\{.*\}|\{[\w.]*\}|\$\(.*\)|<[\w -]+>|\[redacted\]|\[masked secret.*|[*x•.…]*)$/s;

/** A variable, a blank to fill in, or what was hidden already. */
export function isReference(value: string): boolean {
  return REFERENCE.test(value) || (/^\$\w+$/.test(value) && isSecretName(value));
}

const MADE_UP = /example|sample|dummy|placeholder|redacted|change_?-?me|your[_-]|fake|x{6}|0{10}|\.\.\./;

/** As in documentation. Mixed case does not count, since a long key holds any short word now and then. */
export function isExample(value: string): boolean {
  const words = value.match(/[a-z\d._-]+|[A-Z][A-Z\d._-]+/g) ?? [];
  return words.some((word) => MADE_UP.test(word.toLowerCase()));
}

/** What people write where a password would go. */
export function isPlaceholder(value: string): boolean {
  return (
    isReference(value) ||
    isExample(value) ||
    /\$\{|\$\(|\{\{|#\{|\{\w*\}|<\w+>/.test(value) ||
    /^(?:my|the|some|db|test|top|super)?[_-]?(?:pass(?:w[o0]?r?d)?|pwd?|secret|token|key|test|admin|root|user|guest|postgres|foo|bar|foobar|hunter|x-oauth-basic)?[_-]?\d{0,6}!?$/i.test(
      value,
    )
  );
}
