import type { Handler } from '@/server/executor/handler';
import { tunnelHandlers } from '@/server/executor/tunnels';
import { backupHandlers } from './backup';
import { cellHandlers } from './cells';
import { changeHandlers } from './changes';
import { checkFilesHandler, findImportersHandler } from './check-files';
import { checkpointHandlers } from './checkpoints';
import { commandHandlers } from './commands';
import { fileHandlers } from './files';
import { findFilesHandler } from './find-files';
import { findTextHandler } from './find-text';
import { folderHandlers } from './folders';
import { jobHandlers } from './jobs';
import { editNotebookHandler, readNotebookHandler } from './notebooks';
import { pathHandlers } from './paths';
import { listPortsHandler } from './ports';
import { readLinesHandler } from './read-lines';
import { handProgramOverHandler, runProgramHandler } from './run-program';
import { searchTextHandler } from './search-text';
import { measureSpaceHandler } from './space';
import { terminalHandlers } from './terminals';
import { textHandlers } from './text';
import { watchHandler } from './watch';

export const handlers: Handler[] = [
  ...fileHandlers,
  ...folderHandlers,
  ...textHandlers,
  ...changeHandlers,
  readLinesHandler,
  readNotebookHandler,
  editNotebookHandler,
  findFilesHandler,
  findTextHandler,
  ...pathHandlers,
  searchTextHandler,
  ...jobHandlers,
  ...commandHandlers,
  runProgramHandler,
  handProgramOverHandler,
  ...cellHandlers,
  checkFilesHandler,
  findImportersHandler,
  ...checkpointHandlers,
  ...backupHandlers,
  watchHandler,
  measureSpaceHandler,
  ...tunnelHandlers,
  listPortsHandler,
  ...terminalHandlers,
];
