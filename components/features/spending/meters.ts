import { formatAmount, type Meter } from '@/lib/protocol/spending';

const NEAR = 0.8;

/** 1 when the cap is used up, which a cap of nothing always is. */
export function shareOf({ used, cap }: Meter): number {
  return cap === 0 ? 1 : used / cap;
}

export function fullestOf(meters: Meter[]): Meter | undefined {
  return meters.toSorted((a, b) => shareOf(b) - shareOf(a))[0];
}

export function isNear(meter: Meter): boolean {
  return shareOf(meter) >= NEAR;
}

export function describeMeter({ used, cap, unit }: Meter): string {
  return `${unit === 'usd' ? formatAmount(used, unit) : used.toLocaleString('en')} of ${formatAmount(cap, unit)}`;
}
