import sharp from 'sharp';
import { expect, test } from 'vitest';
import { callResult, toToolResult } from './results';

const convert = (result) => toToolResult(callResult.parse(result), [], {});
const wide = await sharp({ create: { width: 4000, height: 10, channels: 3, background: 'red' } })
  .png()
  .toBuffer();
const image = { type: 'image', mimeType: 'image/jpeg', data: wide.toString('base64') };

test('an image is shrunk, and typed by its bytes', async () => {
  const [{ source }] = (await convert({ content: [image] })).content;
  expect(source.media_type).toBe('image/png');
  expect((await sharp(Buffer.from(source.data, 'base64')).metadata()).width).toBe(2000);
});

test.each([
  [{}, '[The tool returned nothing.]'],
  [{ content: [{ type: 'text', text: ' ' }], isError: true }, '[The tool failed and gave no reason.]'],
  [{ content: [image], isError: true }, '[Images left out: 1]'],
  [
    { content: [{ ...image, data: image.data.slice(0, 40) }] },
    expect.stringContaining('Image 1 cannot be shown'),
  ],
  [
    { content: [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }] },
    '[3 bytes of audio/wav, which cannot be shown]',
  ],
  [
    { content: [{ type: 'hologram' }, { type: 'text', text: 'a' }] },
    '[A block of an unknown kind is left out]\na',
  ],
  [{ structuredContent: { a: 1 } }, '{"a":1}'],
  [{ content: [{ type: 'text', text: 'one' }], structuredContent: { a: 1 } }, 'one\n{"a":1}'],
])('odd result %# becomes text that the API takes', async (result, text) => {
  expect((await convert(result)).content).toEqual([{ type: 'text', text }]);
});

test.each([
  [['Found 2 rows'], { rows: [1, 2] }, true],
  [['{"rows": [1]}'], { rows: [1, 2] }, true],
  [['{"a": 1}'], { a: 1, b: 2 }, true],
  [[' '], { a: 1 }, true],
  [['Found', '{ "b": "\\u00e9", "a": 1.0 }'], { a: 1, b: 'é' }, false],
  [['Found:\n{\n  "a": 1\n}'], { a: 1 }, false],
  [['A file'], { content: 'A file' }, false],
  [['{"a": 1}', '{"a": 2}'], { result: [{ a: 1 }, { a: 2 }] }, false],
  [['Done'], null, false],
])('beside the texts %j, the data %j is added: %j', async (texts, structuredContent, added) => {
  const { content } = await convert({
    content: texts.map((text) => ({ type: 'text', text })),
    structuredContent,
  });
  expect(content[0].text).toBe(
    [...texts, ...(added ? [JSON.stringify(structuredContent)] : [])].join('\n').trim(),
  );
});

test('an image that the data repeats is not sent as text too', async () => {
  const { content } = await convert({ content: [image], structuredContent: { content: [image] } });
  expect(content.map(({ type }) => type)).toEqual(['image']);
});
