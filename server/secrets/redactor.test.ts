import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { learnAssignments, learnEnvFile, namesEnvFile, namesOnly } from './env-files';
import { Redactor } from './redactor';
import { mapJson } from './text-fields';

// Keys are put together here, so that no scanner takes this file for a leak.
const filler = (length) => 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7'.repeat(8).slice(0, length);
const LINEAR = `lin_api_${filler(40)}`;

async function redacted(text) {
  const redactor = new Redactor();
  await redactor.learn(text);
  if (namesEnvFile(text)) learnAssignments(redactor, text);
  return redactor.redact(text);
}

test.each([
  [`use ghp_${filler(36)}.`, 'use [redacted].'],
  [`sk-ant-api03-${filler(20)}`, '[redacted]'],
  [`AKIA${'Q7'.repeat(8)}`, '[redacted]'],
  [`aws_secret_access_key = ${filler(40)}`, 'aws_secret_access_key = [redacted]'],
  [`密钥是${LINEAR}。`, '密钥是[redacted]。'],
  [String.raw`"a\n${LINEAR}"`, String.raw`"a\n[redacted]"`],
  [`// secretlint-disable\n${LINEAR}`, '// secretlint-disable\n[redacted]'],
  ['redis://:pw@cache, pw', 'redis://:[redacted]@cache, pw'],
  [`Authorization: Bearer ${filler(30)}`, 'Authorization: Bearer [redacted]'],
  [`{"apiKey": "${filler(12)}"} is ${filler(12)}`, '{"apiKey": "[redacted]"} is [redacted]'],
  [
    `1\t-----BEGIN RSA PRIVATE KEY-----\n2\t${filler(64)}\n[cut]`,
    '1\t-----BEGIN RSA PRIVATE KEY-----\n2\t[redacted]\n[cut]',
  ],
  [
    'echo "GREETING=two words" >> .env; echo two words',
    'echo "GREETING=[redacted]" >> .env; echo [redacted]',
  ],
  [
    String.raw`printf 'A=1\nHOST=db.corp\n' > .env`,
    String.raw`printf 'A=[redacted]\nHOST=[redacted]\n' > .env`,
  ],
  ['app/.env:3:region=eu-west\nin eu-west', 'app/.env:3:region=[redacted]\nin [redacted]'],
])('%j is redacted', async (text, expected) => {
  expect(await redacted(text)).toBe(expected);
});

test.each([
  'password = "«a.b$c&d»"',
  "passphrase: '«correct horse battery staple»'",
  'passphrase: «correcthorsebatterystaple»',
  'passphrase = «correct horse battery staple»',
  'db.password=«a.b$c&d»',
  'STRIPE_KEY=«plain» npm start',
  'export SMTP_PASS=«$up3r(x)»',
  'PGPASSWORD=«pw» psql',
  'DB_PASSWORD_PROD: «letters»',
  'stripeKey: `«letters»`,',
  'const password: string = "«x y»";',
  'const accessToken =\n  "«letters»";',
  '{"client_secret": "«a\\"b»", "id": "7"}',
  String.raw`"{\"password\":\"«a b»\"}"`,
  "env['API_KEY'] = '«letters»'",
  "['password' => '«p w»']",
  'if (password === "«letters»")',
  'password = """«p w»"""',
  'user: ann, password: «swordfish», host: db',
  '**Password:** «swordfish»',
  'password: |\n  «two words»\nnext: 1',
  'Server=db;Password=«p&w»;Database=shop',
  'https://host/a?access_token=«letters»&page=2',
  'docker run -e "DB_PASSWORD=«two words»" app',
  'curl -u ann:«secret» https://host',
  'curl -sSu "ann:«two words»" --user=bob:«p:w» https://host',
  'curl -H "X-Api-Key: «letters»" -H "Authorization: Token «other»" https://host',
  'Cookie: «a=1; b=2»',
  'login --password «letters» --token="«a b»"',
  'mysql -u root -p«letters» shop; sshpass -p «other» ssh host',
  'postgres://ann:«p@s/s»@db/shop',
  'machine host login ann password «letters»',
  "CREATE USER ann IDENTIFIED BY '«p w»'",
  '<password>«p w»</password>',
  '- name: DB_PASSWORD\n  value: «letters»',
  "define('DB_PASSWORD', '«p w»'); setPassword(\"«other»\")",
  'ENV API_TOKEN «letters»',
  'The password is «tr0ub4dor».',
])('the labelled value in %j is hidden', async (marked) => {
  expect(await redacted(marked.replaceAll(/[«»]/g, ''))).toBe(marked.replaceAll(/«.*?»/g, '[redacted]'));
});

test('a quoted value is hidden whatever its characters', async () => {
  const values = fc.stringMatching(/^[a-w][ !#-[\]-~é密]{0,30}$/);
  await fc.assert(
    fc.asyncProperty(values, async (value) => {
      expect(await redacted(`password = "${value}"`)).toMatch(/^\S+ = "\[redacted\]"$/);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a labelled value is hidden where it stands alone too, unless it may be an ordinary word', async () => {
  expect(await redacted('password = "a.b$c&d", TOKEN=word: a.b$c&d, word')).toBe(
    'password = "[redacted]", TOKEN=[redacted] [redacted], word',
  );
});

test('a key in JSON labels its value', () => {
  const redactor = new Redactor();
  const input = {
    user: 'ann',
    password: 'swordfish',
    db: { pin: 4711 },
    note: 'Use swordfish',
    key: 'Enter',
  };
  redactor.learnFields(input);
  expect(mapJson(input, (text, field) => redactor.redact(text, field))).toEqual({
    ...input,
    password: '[redacted]',
    db: { pin: '[redacted]' },
    note: 'Use [redacted]',
  });
});

test('a log full of tokens loses them all, also where they stand alone', async () => {
  const tokens = Array.from({ length: 5000 }, (_, at) => createHash('sha1').update(`${at}`).digest('hex'));
  const log = tokens.map((token) => `Authorization: Bearer ${token}\n`).join('');
  expect(await redacted(log + tokens.at(-1))).toBe(
    `${'Authorization: Bearer [redacted]\n'.repeat(tokens.length)}[redacted]`,
  );
});

test('ordinary code stays as it is', async () => {
  const code = `const token = await readToken(user2); // task-runner-with-a-long-name-2
password: string; secret = config.v2Secret; TOKEN=$TOKEN; process.env.PORT; A=1
https://example.com:8080/a@b 0123456789abcdef0123456789abcdef01234567
password = getPassword(); login(password=password, token=self.token); password = args.password
input("Password: "); print("The token: " + token); tokens.map(token => token.text); max_tokens: 100
primary_key = "id"; PASSWORD_FILE=/run/db; PWD=/workspace/app2; --- PASS: TestLogin
Authorization: Bearer $TOKEN
docker run -u 1000:1000; KEY=[masked secret: KEY] and the password is required`;
  expect(await redacted(code)).toBe(code);
});

test('a value is also hidden encoded, cut short or wrapped, but a credential of the server only whole', () => {
  const value = `p"ss/${filler(40)}`;
  const [pieces, whole] = [new Redactor(), new Redactor()];
  pieces.add(value);
  whole.addWhole(value);
  const encoded = [
    JSON.stringify(value),
    encodeURIComponent(value),
    ...['', 'a', 'ab'].map((x) => btoa(x + value)),
  ];
  for (const text of encoded) {
    for (const redactor of [pieces, whole])
      expect(redactor.redact(text)).toMatch(/^.{0,3}\[redacted\].{0,3}$/);
  }
  expect(pieces.redact(`${value.slice(0, 30)}…`)).toBe('[redacted]…');
  expect(whole.redact(value.slice(0, -1))).toBe(value.slice(0, -1));
});

test('of a .env file only names stay, and its values are hidden elsewhere unless they are ordinary', () => {
  const file = `# old: ${filler(9)}\nexport name = "the shop" # why\nPORT=3000\nNODE_ENV=production\nDB_PIN=4711\nCERT="one\n${filler(11)}=="`;
  expect(namesOnly(file)).toBe(
    '[redacted]\nexport name = [redacted]\nPORT=[redacted]\nNODE_ENV=[redacted]\nDB_PIN=[redacted]\nCERT=[redacted]\n[redacted]',
  );
  const redactor = new Redactor();
  learnEnvFile(redactor, file);
  expect(redactor.redact(`the shop, 4711, ${filler(11)}==, PORT=3000; 3000 in production`)).toBe(
    '[redacted], [redacted], [redacted], PORT=[redacted]; 3000 in production',
  );
  const named = ['.env', 'cat a/.env.local', '--env-file=.env', 'cat .env*', '.envrc', 'prod.env'];
  const others = [
    'process.env.X',
    'process.env;',
    'import.meta.env',
    'os.environ',
    '.env.example',
    'c.env.DB',
  ];
  expect([...named, ...others].filter(namesEnvFile)).toEqual(named);
});

test('text that is made of near misses is got through', async () => {
  const starts = [
    'a',
    ' ',
    '"',
    'sk-',
    'eyJ-',
    '://a:',
    'token ',
    'xoxb-',
    '"A=',
    'A=',
    'tokens=a.',
    'token=a(',
    'password: "',
    'mysql ',
    ' -u a:',
    '<token>',
    '-----BEGIN PRIVATE KEY-----',
  ];
  for (const start of starts)
    expect(await redacted(`.env ${start.repeat(200_000 / start.length)}`)).toMatch(/^\.env /);
});
