import { expect, onTestFinished, test, vi } from 'vitest';
import { AT_START } from '@/server/log/activity';
import { untilReviewed } from './review-session';

test('a reviewer that is still at work after an hour is stopped', async () => {
  const hour = new AbortController();
  const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(hour.signal);
  onTestFinished(() => timeout.mockRestore());
  const log = { activity: { ...AT_START, agentsInTurn: ['main'] } };
  const session = { log, watch: () => () => {}, stop: vi.fn() };

  const waiting = untilReviewed(session, new AbortController().signal);
  expect(timeout).toHaveBeenCalledWith(3_600_000);
  hour.abort();
  await expect(waiting).rejects.toThrow('It was stopped after 60 minutes.');
  expect(session.stop).toHaveBeenCalledOnce();
});
