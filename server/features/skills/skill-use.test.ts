import { expect, test } from 'vitest';
import { skillsSection } from './skill-use';

test('a long list keeps every name and its short descriptions, within a bound', () => {
  const wordy = Array.from({ length: 100 }, (_, n) => ({
    name: `skill-${n}`,
    description: 'word '.repeat(300),
  }));
  const section = skillsSection([...wordy, { name: 'last', description: 'Short and whole' }]);
  expect(section.length).toBeLessThan(12_500);
  expect(section.match(/^- skill-\d+: word .*…$/gm)).toHaveLength(100);
  expect(section).toMatch(/^- last: Short and whole$/m);
});
