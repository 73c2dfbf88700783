import type { ModelMessage, ModelRequest } from '@/server/model/model';
import { measuredOnce } from '@/server/model/tokens';

/** A request's size by its bytes. `Compaction.density` turns it into the endpoint's tokens. */
export function roughSize(
  configuration: Omit<ModelRequest, 'messages'> | undefined,
  messages: readonly ModelMessage[],
): number {
  return messages.reduce(
    (sum, message) => sum + measuredOnce(message),
    configuration ? measuredOnce(configuration) : 0,
  );
}
