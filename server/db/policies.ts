import type { z } from 'zod';
import { type Database, upsert } from './database';
import { finder } from './prepared';
import { policies } from './schema/installation';

/** A topic's schema gives every field a default, so a document from an earlier version still reads. */
export interface PolicyTopic<Value> {
  topic: string;
  schema: z.ZodType<Value>;
}

const ofTopic = finder(policies, policies.topic);

export function readPolicy<Value>(database: Database, { topic, schema }: PolicyTopic<Value>): Value {
  const row = ofTopic(database, topic);
  return schema.parse(row?.value ?? {});
}

export function savePolicy<Value>(database: Database, { topic }: PolicyTopic<Value>, value: Value): void {
  upsert(database, policies, { topic, value });
}
