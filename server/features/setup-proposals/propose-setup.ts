// /setup, and the tool that it gives the main agent.
import { MAIN_AGENT } from '@/lib/protocol/events';
import { linesOfProposal, setupProposal } from '@/lib/protocol/setup-proposals';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import { type Command, say } from '@/server/session/command';
import type { Extension } from '@/server/session/extension';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import { compare, type ProposalServices } from './proposals';

const TOOL = 'ProposeSetup';

export const setupCommand: Command = {
  name: 'setup',
  argumentHint: '[what to know]',
  description: "Have the agent propose the project's set-up, services, start commands and checks",
  afterWork: true,
  suits: ({ trusted }) => trusted,
  answer: ({ session }) =>
    session.row.trusted
      ? undefined
      : say('refused', "This session holds a pull request's code. Send /setup in one of your own."),
  deliver: (wishes) => ({ text: prompt('setup-proposals/command', { wishes }).trimEnd() }),
};

function proposeSetup(services: ProposalServices, projectId: string): Tool {
  return defineTool({
    name: TOOL,
    description:
      "Show people a set-up for this project, which a maintainer can accept. It changes nothing by itself. A field that you leave out keeps the project's setting, and a list replaces the whole of that setting.",
    input: lenientObject(setupProposal.shape),
    readOnly: true,
    touches: () => ({ reaches: 'session' }),
    async run(proposal) {
      if (Object.values(proposal).every((value) => value === undefined))
        throw new ToolFailure('The proposal is empty. If the project needs no set-up, say so instead.');
      const { lines, warnings } = await compare(services, projectId, proposal).catch((error: unknown) => {
        throw error instanceof Refusal
          ? new ToolFailure(`It could not be accepted. ${error.message}`)
          : error;
      });
      const outcome = lines.some(({ change }) => change)
        ? 'The proposal is in the chat. Nothing changes until a maintainer accepts it, so do not wait for that.'
        : 'The project is set up like this already.';
      return {
        content: withNotes(outcome, ...warnings),
        details: { kind: 'setup-proposal', proposal },
      };
    },
  });
}

/** The agent cannot see the project's settings otherwise. */
async function situation({ setups }: ProposalServices, projectId: string): Promise<string> {
  const { choices, inForce, takesImages, warnings } = await setups.of(projectId);
  const lines = linesOfProposal({ ...choices, command: inForce.command, start: inForce.start });
  return [
    '## This project now',
    lines.map(({ kind, text }) => `- ${kind}: ${text}`).join('\n') || 'It has no set-up yet.',
    ...warnings,
    takesImages
      ? 'This server can run services.'
      : 'This server runs no images, so propose neither `composeFile` nor `services`. If the sandbox has the program that a service would be, run it as a start command.',
  ].join('\n\n');
}

export function proposing(services: ProposalServices): Extension {
  return {
    name: 'setup-proposals',
    stage: 'brief',
    needsTrust: true,
    tools: [TOOL],
    contribute({ session, agentId }) {
      if (agentId !== MAIN_AGENT) return {};
      const { projectId } = session.row;
      const tools = [proposeSetup(services, projectId)];
      return {
        // Once given it stays until the history is replaced, since each change of tools loses the cache.
        tools() {
          const { command, configuration } = session.agents.viewOf(agentId).state;
          const wanted =
            command?.toLowerCase() === setupCommand.name ||
            configuration?.tools.some(({ name }) => name === TOOL);
          return wanted ? tools : [];
        },
        essential: () => true,
        async receive(receipt) {
          const { message } = receipt;
          if (message.command?.toLowerCase() !== setupCommand.name || !message.content) return receipt;
          const text = await situation(services, projectId);
          return {
            ...receipt,
            message: { ...message, content: [...message.content, { type: 'text', text }] },
          };
        },
      };
    },
  };
}
