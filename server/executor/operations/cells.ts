import type { z } from 'zod';
import { interruptCell, MAX_CELL_IMAGES, runCell } from '@/lib/executor/kernel';
import { type Handler, handle } from '@/server/executor/handler';
import { outputFolder } from '@/server/executor/home';
import { Kernel } from '@/server/executor/kernel/kernel';
import { CapturedOutput, LiveOutput } from '@/server/executor/processes/output';
import { ofAgents } from './commands';

const kernels = new Map<string, Kernel>();
const running = new Map<string, AbortController>();

function kernelFor({ id, kernel: name, root, env }: z.infer<typeof runCell.input>): Kernel {
  const known = kernels.get(name);
  if (known?.service.alive) return known;
  const kernel = new Kernel(id, root, env);
  const { service } = kernel;
  const stop = new AbortController();
  stop.signal.addEventListener('abort', () => void service.end("was ended with the agent's other processes"));
  ofAgents.set(stop, service.ended);
  void service.ended.then(() => ofAgents.delete(stop));
  kernels.set(name, kernel);
  return kernel;
}

export const cellHandlers: Handler[] = [
  handle(runCell, async (input, { signal, progress }) => {
    signal.throwIfAborted();
    const { id, code, idleMs } = input;
    const kernel = kernelFor(input);
    const interruption = new AbortController();
    signal.addEventListener('abort', () => interruption.abort());
    running.set(id, interruption);

    const captured = new CapturedOutput(outputFolder());
    const live = new LiveOutput((text) => progress({ kind: 'text', text }));
    const onText = (text: string): void => {
      const bytes = Buffer.from(text);
      captured.add(bytes);
      live.add(bytes);
    };
    let images = 0;
    const onImage = (base64: string): void => {
      const kept = ++images <= MAX_CELL_IMAGES;
      if (kept) progress({ kind: 'image', base64 });
      onText(`[Image ${images}${kept ? '' : ` is left out: a call returns ${MAX_CELL_IMAGES}`}]\n`);
    };
    try {
      const onStart = (): void => progress({ kind: 'started' });
      const end = await kernel.run({
        id,
        code,
        idleMs,
        interrupt: interruption.signal,
        onStart,
        onText,
        onImage,
      });
      return { ...end, output: captured.text() };
    } finally {
      live.flush();
      running.delete(id);
    }
  }),

  handle(interruptCell, ({ id }) => {
    running.get(id)?.abort();
    return {};
  }),
];
