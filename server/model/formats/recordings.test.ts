// Streams that other projects recorded from real providers, each replayed into a session.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { rawStream, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { bareSession } from '@/e2e/support/bare-session.mjs';
import { isThinking, isToolCall, textOf } from '@/lib/protocol/content';

const folder = process.env.BERTH_SAMPLES_DIR && join(process.env.BERTH_SAMPLES_DIR, 'provider-streams');
if (!folder) test("providers' recorded streams replay", ({ skip }) => skip('BERTH_SAMPLES_DIR is not set'));

/** The scripted provider that judges the next request, by the start of a file's name. The last that fits counts. */
const JUDGES = {
  'chat/': 'vllm',
  'chat/azure': 'azure',
  'chat/deepseek': 'deepseek',
  'chat/groq': 'groq',
  'chat/mistral': 'mistral',
  'chat/openai': 'openai',
  'chat/openrouter': 'openrouter',
  'responses/': 'openai-responses',
  'responses/azure': 'azure-responses',
  'gemini/': 'gemini',
};

const joined = (list, pick) => list.map((item) => pick(item) ?? '').join('');
const tokens = (input, cached = 0, output) => ({
  inputTokens: input - cached,
  cacheReadTokens: cached,
  outputTokens: output,
});

/** What a reply's events hold, read without Berth's adapters or the providers' packages. */
const READERS = {
  chat(events) {
    const deltas = events.flatMap(({ choices = [] }) => choices.map(({ delta }) => delta));
    const parts = deltas.flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]));
    const pieces = deltas.flatMap((delta) => delta.tool_calls ?? []);
    const usage = events.findLast((event) => event.usage)?.usage;
    return {
      text: joined(parts, ({ text }) => text),
      reasoning:
        joined(deltas, (delta) => delta.reasoning_content ?? delta.reasoning) +
        joined(parts, ({ thinking }) => thinking?.[0].text),
      calls: [...new Set(pieces.map(({ index }) => index))].map((index) => {
        const own = pieces.filter((piece) => piece.index === index).map((piece) => piece.function);
        return { name: own[0].name, input: JSON.parse(joined(own, (piece) => piece.arguments)) };
      }),
      usage:
        usage &&
        tokens(
          usage.prompt_tokens,
          usage.prompt_tokens_details?.cached_tokens,
          usage.total_tokens - usage.prompt_tokens,
        ),
      opaque: deltas.flatMap((delta) => delta.reasoning_details ?? []).flatMap(({ data }) => data ?? []),
    };
  },
  responses(events) {
    const deltas = (type) =>
      joined(events, (event) => (event.type === `response.${type}.delta` ? event.delta : ''));
    const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);
    const { usage } = events.at(-1).response;
    return {
      text: deltas('output_text'),
      reasoning: deltas('reasoning_summary_text'),
      calls: items
        .filter(({ call_id }) => call_id)
        .map((item) => ({ name: item.name, input: JSON.parse(item.arguments) })),
      usage: tokens(usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens),
      opaque: items.flatMap((item) => item.encrypted_content ?? item.phase ?? []),
    };
  },
  gemini(events) {
    const parts = events.flatMap(({ candidates }) => candidates[0].content.parts);
    const calls = [];
    for (const { functionCall: { name, args = {}, partialArgs = [] } = {} } of parts) {
      if (name) calls.push({ name, input: args });
      for (const { jsonPath, stringValue } of partialArgs) {
        const { input } = calls.at(-1);
        input[jsonPath.slice(2)] = (input[jsonPath.slice(2)] ?? '') + stringValue;
      }
    }
    const { promptTokenCount, cachedContentTokenCount, totalTokenCount } = events.at(-1).usageMetadata;
    return {
      text: joined(parts, ({ text, thought }) => (thought ? '' : text)),
      reasoning: joined(parts, ({ text, thought }) => (thought ? text : '')),
      calls,
      usage: tokens(promptTokenCount, cachedContentTokenCount, totalTokenCount - promptTokenCount),
      opaque: parts.flatMap(({ thoughtSignature }) => thoughtSignature ?? []),
    };
  },
};

/** The bodies that a file holds: one, or several responses in a row. */
function bodiesIn(file) {
  const text = readFileSync(join(folder, file), 'utf8');
  if (file.endsWith('.sse')) return [text];
  const framed = joined(text.trim().split('\n'), (line) => `data: ${line}\n\n`);
  return file.startsWith('chat/')
    ? [`${framed}data: [DONE]\n\n`]
    : framed.split(/(?=data: \{"type":"response\.created")/);
}

const eventsIn = (body) => [...body.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));

const FAILURES = ['responses/openai-error.1.jsonl', 'chat/groq-tool-use-failed.sse'];
const files = Object.keys(folder ? READERS : {}).flatMap((format) =>
  readdirSync(join(folder, format)).map((name) => `${format}/${name}`),
);

describe.skipIf(!folder)('a recorded stream', () => {
  /** Plays the file in one turn, and then a second turn, whose request the provider must take. */
  async function play(file) {
    const [, provider] = Object.entries(JUDGES).findLast(([start]) => file.startsWith(start));
    const server = await startScriptedModel({ provider });
    onTestFinished(() => server.close());
    server.script(bodiesIn(file).map((body) => rawStream(body, { chunkBytes: 257 })));
    server.otherwise(say('Done.'));
    const session = await bareSession(server);
    await session.attempt();
    await session.attempt();
    server.assertClean();
    const [replies, ends] = ['model.replied', 'turn.ended'].map(session.events);
    expect(ends[1].outcome).toBe('finished');
    return { replies, end: ends[0], requests: server.requests };
  }

  test.each(files.filter((file) => !FAILURES.includes(file)))(
    '%s gives what it holds, and goes back',
    async (file) => {
      const { replies, end, requests } = await play(file);
      expect(end.outcome).toBe('finished');
      for (const [place, body] of bodiesIn(file).entries()) {
        const { opaque, ...held } = READERS[file.split('/')[0]](eventsIn(body));
        const { content, usage } = replies[place];
        // Thinking that leads to nothing is not kept.
        if (held.text === '' && held.calls.length === 0) held.reasoning = '';
        expect({
          text: textOf(content),
          reasoning: joined(content.filter(isThinking), ({ thinking }) => thinking),
          calls: content.filter(isToolCall).map(({ name, input }) => ({ name, input })),
          usage,
        }).toMatchObject(held);
        for (const state of opaque) expect(JSON.stringify(requests.at(-1).raw)).toContain(state);
      }
    },
  );

  test('that ends for lack of credit names that', async () => {
    const { replies, end } = await play(FAILURES[0]);
    expect(end.error).toMatchObject({ code: 'spend_cap', message: expect.stringContaining('current quota') });
    expect(replies).toHaveLength(1);
  });

  test("in which the provider refuses its own model's call has the model try again", async () => {
    const { replies, end, requests } = await play(FAILURES[1]);
    expect([replies[0].stopReason, end.outcome]).toEqual(['malformed_call', 'finished']);
    expect(requests[1].text).not.toBe(requests[0].text);
  });
});
