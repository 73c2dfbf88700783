import { bash } from './bash';
import { edit, multiEdit } from './edit';
import { glob } from './glob';
import { grep } from './grep';
import { ls } from './ls';
import { notebookEdit } from './notebook-edit';
import type { Tool } from './tool';
import { write } from './write';

/** The tools that work on a sandbox's files and shell. Read is made for each agent, since it can ask a model. */
export const workspaceTools: Tool[] = [write, edit, multiEdit, notebookEdit, ls, glob, grep, bash];
