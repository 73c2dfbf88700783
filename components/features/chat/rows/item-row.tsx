import { type ComponentType, memo, type ReactNode } from 'react';
import { type Feature, type RowItems, useFeatures } from '@/components/platform/feature';
import type { Item } from '@/lib/transcript/items';

export const ItemRow = memo(function ItemRow({ item }: { item: Item }): ReactNode {
  const features = useFeatures();
  return item.kind === 'tool' && item.subagent
    ? rowOf(features, 'subagent', { ...item, subagent: item.subagent })
    : rowOf(features, item.kind, item);
});

function rowOf<Kind extends keyof RowItems>(
  features: readonly Feature[],
  kind: Kind,
  item: RowItems[Kind],
): ReactNode {
  const Row: ComponentType<{ item: RowItems[Kind] }> | undefined = features.find(({ rows }) => rows?.[kind])
    ?.rows?.[kind];
  return Row && <Row item={item} />;
}
