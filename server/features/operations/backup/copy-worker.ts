// The thread that copies the database for a backup, bundled as dist/copy-database.js.
import { workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';

const { file, copy }: { file: string; copy: string } = workerData;
const client = new Sqlite(file, { readonly: true, fileMustExist: true });
try {
  // It writes the rows anew, where a copy of the pages would carry what deleted rows have left in them.
  client.prepare('vacuum into ?').run(copy);
} catch (error) {
  // Only one of JavaScript's own errors keeps its message on the way to the other thread.
  throw new Error(error instanceof Error ? error.message : String(error), { cause: error });
} finally {
  client.close();
}
