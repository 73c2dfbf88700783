// A conversion's thread, bundled as dist/markdown.js.
import { parentPort, workerData } from 'node:worker_threads';
import { htmlToMarkdown } from './html-to-markdown';

const { html, url }: { html: string; url: string } = workerData;
parentPort?.postMessage(htmlToMarkdown(html, url));
