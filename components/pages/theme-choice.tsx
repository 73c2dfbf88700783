import type { ReactNode } from 'react';
import { chooseTheme, THEMES, useTheme } from '@/components/platform/theme';
import { Section } from '@/components/ui/section';
import { Segmented } from '@/components/ui/segmented';

export function ThemeChoice(): ReactNode {
  return (
    <Section title="Appearance" description="Kept in this browser.">
      <div className="max-w-80 p-3">
        <Segmented label="Theme" value={useTheme()} options={THEMES} onValue={chooseTheme} />
      </div>
    </Section>
  );
}
