import { call, type Reply, say, type SeenRequest } from '@/e2e/model/scripted-model';

/** Answers each request of an endpoint's test as a model would that calls tools and sees images. */
export function ableModel({ results, text }: SeenRequest): Reply {
  const path = /Read tool with the file_path (\S+),/.exec(text)?.[1];
  if (path) return call('Read', { file_path: path });
  return say(results[0]?.text ?? (text.includes('colour') ? 'Green' : 'OK'));
}
