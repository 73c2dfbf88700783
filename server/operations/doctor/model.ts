import { isToolCall, textOf, type ToolSpec } from '@/lib/protocol/content';
import { question } from '@/server/model/ask-once';
import { type Model, ModelError, type ModelReply, type ModelRequest } from '@/server/model/model';
import { prompt } from '@/server/platform/prompts';
import { newId } from '@/server/platform/ids';
import type { Verdict } from './finding';

const LIMIT_SECONDS = 60;
const CHOOSE = 'Choose a model that supports tools, at an endpoint that speaks the Messages API.';

/** The two requests that every step of an agent rests on: one that asks for a call, and one with its result. */
export async function checkToolCalls(model: Model, cancelled: AbortSignal): Promise<Verdict> {
  const where = `${model.name} at ${model.endpoint}`;
  const tool: ToolSpec = {
    name: 'GetCode',
    description: prompt('doctor/tool'),
    input_schema: { type: 'object', properties: {} },
  };
  const request: ModelRequest = { ...question({ text: prompt('doctor/task') }), tools: [tool] };
  const started = performance.now();
  const { content } = await replyOf(model, request, cancelled);
  const calls = content.filter(isToolCall);
  if (!calls.some(({ name }) => name === tool.name))
    throw new Error(`${where} answers, but did not call the tool that it was given. ${CHOOSE}`);

  const code = newId().slice(0, 8);
  request.messages.push(
    { role: 'assistant', content },
    {
      role: 'user',
      content: calls.map(({ id }) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: [{ type: 'text', text: code }],
      })),
    },
  );
  const answer = textOf((await replyOf(model, request, cancelled)).content);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  if (answer.toLowerCase().includes(code))
    return `${where} called a tool and read its result, in ${seconds} s.`;
  return {
    warning: `${where} called a tool, but did not repeat its result as asked. If that recurs: ${CHOOSE}`,
  };
}

/** Somebody waits for the verdict, so a fault is named instead of retried. */
async function replyOf(model: Model, request: ModelRequest, cancelled: AbortSignal): Promise<ModelReply> {
  const limit = AbortSignal.timeout(LIMIT_SECONDS * 1000);
  const remedy = `Check that ${model.endpoint} is the right address, that it is up, and HTTPS_PROXY.`;
  try {
    return await model.reply(request, {
      signal: AbortSignal.any([cancelled, limit]),
      onRetry({ reason }) {
        throw new ModelError('model_unavailable', `${reason}\n${remedy}`);
      },
    });
  } catch (error) {
    throw limit.aborted
      ? new Error(`${model.name} did not answer within ${LIMIT_SECONDS} seconds. ${remedy}`)
      : error;
  }
}
