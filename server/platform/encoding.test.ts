import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeText, detectEncoding } from './encoding';

const CODE = 'int main(void) {\r\n  return 0;\r\n}\r\n'.repeat(50);

test.each([
  ['gbk', '你好'],
  ['gbk', '计算订单的总价，并且返回给调用的一方。如果没有订单就返回零。'],
  ['shift_jis', '表示'],
  ['shift_jis', '設定ファイルを読み込んで、その内容を画面に表示します。'],
  ['euc-jp', '設定ファイルを読み込んで、その内容を画面に表示します。'],
  ['euc-kr', '이 함수는 주문의 총액을 계산하고 그 결과를 호출한 곳으로 반환합니다.'],
  ['big5', '這個函式會計算訂單的總價，並且把結果傳回給呼叫的一方。'],
  ['windows-1252', 'Müller'],
  ['windows-1252', 'it’s “fine”'],
  ['windows-1252', 'Größe'],
  ['windows-1252', 'déjà payé, 5 €'],
  [
    'windows-1252',
    'A configuração não está disponível. Atenção: informações de instalação são válidas até às três, após a revisão.',
  ],
  [
    'windows-1252',
    'Le système a été créé à côté du répertoire où l’élève a déjà vérifié les données générées.',
  ],
  ['windows-1251', 'Эта функция вычисляет общую стоимость заказа и возвращает результат.'],
  ['windows-1251', 'Привет, мир'],
  ['utf-16le', 'no mark'],
  ['utf-16be', 'no mark'],
  ['utf-8', '🌱 ünï'],
])('a comment in %s reads as written: %s', (encoding, comment) => {
  const text = `${CODE}// ${comment}\r\n${CODE}`;
  const bytes = iconv.encode(text, encoding);
  expect(
    detectEncoding(bytes)
      ?.decode(bytes)
      .slice(CODE.length + 3, -CODE.length - 2),
  ).toBe(comment);
});

test('UTF-8 with a stray byte, or cut inside a character, is still UTF-8', () => {
  const text = Buffer.from('größer als früher\n');
  expect(detectEncoding(Buffer.concat([text, Buffer.of(0xff)]))?.name).toBe('utf-8');
  expect(detectEncoding(Buffer.from('日本語').subarray(0, -1))?.name).toBe('utf-8');
});

test('a settings file reads as the editor shows it, with plain line endings', () => {
  const text = '設定ファイルを読み込んで、その内容を画面に表示します。';
  expect(decodeText(iconv.encode(`${text}\r\n`, 'shift_jis'))).toBe(`${text}\n`);
});

test('binary data has no encoding', () => {
  expect(detectEncoding(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)))).toBeNull();
  expect(detectEncoding(Buffer.alloc(64))).toBeNull();
});
